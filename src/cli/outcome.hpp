#pragma once

#include "pgoloop/cli/command.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/workflows/run.hpp"

namespace pgoloop::cli {

// For the commands that make a generation.
inline Outcome outcome_of(const workflows::RunResult& result, const Globals& globals) {
  Outcome outcome{.error = result.error};
  if (result.generation) outcome.document = report::generation_json(*result.generation, globals.store);
  if (!result.error) outcome.text = report::closing_summary(*result.generation);
  return outcome;
}

}  // namespace pgoloop::cli
