#pragma once

#include "pgoloop/cli/command.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/workflows/run.hpp"

namespace pgoloop::cli {

inline bool has_bench(const fs::path& project) {
  try {
    return !config::load_config(project).bench.workload.command.empty();
  } catch (const Error&) {
    // The job had its configuration, whatever the file has become since.
    return false;
  }
}

// For the commands that make a generation.
inline Outcome outcome_of(const workflows::RunResult& result, const Globals& globals) {
  Outcome outcome{.error = result.error};
  if (result.generation) outcome.document = report::generation_json(*result.generation, globals.store);
  if (!result.error) outcome.text = report::closing_summary(*result.generation, has_bench(globals.project));
  return outcome;
}

}  // namespace pgoloop::cli
