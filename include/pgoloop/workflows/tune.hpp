// Searches recipes and settings for the fastest program (docs/tuning.md).
#pragma once

#include "pgoloop/workflows/run.hpp"
#include "pgoloop/workflows/tune_search.hpp"

namespace pgoloop::workflows {

struct TuneRequest {
  config::Overrides overrides;
  SearchRules rules;
  std::optional<std::string> confirm_command;  // in place of the benchmark's, for the last measurement
  fs::path recipe_file = "tuned.toml";
  std::optional<std::string> label;
};

struct Tuned {
  RunResult winner;
  std::optional<TuningReport> report;  // absent if even the first build failed
};

Tuned tune(const Workspace& workspace, const TuneRequest& request, const Observer& observer);

}  // namespace pgoloop::workflows
