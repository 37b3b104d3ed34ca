// A greedy search: each step is tried on top of the best so far, and stays if it looks faster. The
// best of many noisy looks is biased, so the winner must then beat `instr` in a fresh measurement.
#pragma once

#include "pgoloop/driver/run.hpp"

namespace pgoloop::tune {

struct TuneRequest {
  config::Overrides overrides;
  double budget_seconds = 900;
  // A smaller gain on one input can come from where code happens to lie, and be a loss on the next.
  double min_gain = 0.01;
  std::optional<double> max_size_growth;
  std::optional<std::uint64_t> max_code_bytes;
  Strings steps;  // empty: all
  fs::path recipe_file = "tuned.toml";
  std::optional<std::string> label;
};

struct Tuned {
  driver::RunResult winner;
  Json report;  // docs/tuning.md
};

Tuned tune(const fs::path& project, const fs::path& store_root, const TuneRequest& request,
           const driver::Observer& observer);

}  // namespace pgoloop::tune
