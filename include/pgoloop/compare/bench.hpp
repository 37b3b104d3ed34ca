// Measures a workload on two builds. Only its command is measured: each run has a setup, a server and a
// warm-up of its own, so the two sides may use the same port.
#pragma once

#include "pgoloop/collect/workload.hpp"
#include "pgoloop/compare/figures.hpp"
#include "pgoloop/compare/statistics.hpp"

namespace pgoloop::compare {

inline const Strings metric_names = {"time", "cpu", "instructions", "printed"};

// The [bench] table.
struct BenchSettings {
  collect::Workload workload = {.inputs_origin = {"[bench]"}};
  std::string metric;   // empty until all layers of the configuration are read
  std::string pattern;  // for "printed"
  bool higher_is_better = false;
  std::vector<Figure> figures;
  double budget_seconds = 120;
  std::size_t min_pairs = 1;  // that are run even if the budget has ended
  int warmup_runs = 1;
  double precision = 0.01;
  std::optional<double> deciding_ratio;  // see RaceRules
};

struct Contender {
  std::string name;
  collect::WorkloadPlace place;
};

struct BenchWatcher {
  std::function<void()> on_wait;
  // After each pair; false ends the measurement.
  std::function<bool(const Speed& so_far, double seconds)> on_pair;
};

struct Measurement {
  Speed speed;
  std::vector<Speed> figures;  // in the order of the settings
};

// Refuses what could only fail after a build.
void check_bench(const BenchSettings& settings);
// Then the binaries must have no debug information, since Debian's valgrind gives up on DWARF 5.
bool uses_valgrind(const BenchSettings& settings);
// Has the machine to itself, as far as pgoloop's own work goes. A run that fails is an error.
Measurement measure(const BenchSettings& settings, const Contender& a, const Contender& b,
                    const BenchWatcher& watcher);

}  // namespace pgoloop::compare
