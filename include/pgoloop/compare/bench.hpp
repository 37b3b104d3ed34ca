// Measures a shell command on two builds.
#pragma once

#include "pgoloop/compare/statistics.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::compare {

inline const Strings metric_names = {"time", "cpu", "instructions", "printed"};

// The [bench] table.
struct BenchSettings {
  std::string command;
  std::string metric = "time";
  std::string pattern;  // for "printed"; empty: the last number
  bool higher_is_better = false;
  double budget_seconds = 120;
  std::size_t min_pairs = 1;  // that are run even if the budget has ended
  std::optional<double> timeout_seconds;
  int warmup = 1;
  double precision = 0.01;
};

struct Contender {
  std::string name;
  fs::path build;
  std::vector<fs::path> binaries;  // in it
};

struct BenchPlace {
  fs::path project;
  const Toolchain& toolchain;
  std::function<void()> on_wait;
  // After each pair; false ends the measurement.
  std::function<bool(const Speed& so_far, double seconds)> on_pair;
};

// Refuses what could only fail after a build.
void check_bench(const BenchSettings& settings);
// Has the machine to itself, as far as pgoloop's own work goes. A run that fails is an error.
Speed measure(const BenchSettings& settings, const Contender& a, const Contender& b, const BenchPlace& place);

}  // namespace pgoloop::compare
