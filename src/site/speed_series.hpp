#pragma once

#include <map>

#include "pgoloop/store/speeds.hpp"

namespace pgoloop::site {

// Measurements that can share an axis: against one generation, and by one benchmark.
struct SpeedSeries {
  GenerationId baseline{};
  std::string command;
  std::string metric;
  std::map<GenerationId, SpeedReport> points;  // the newest of each
};

// `speeds` are the newest first. Those that were made in the other order are turned round.
SpeedSeries series_against(GenerationId baseline, const SpeedReport& like,
                           const std::vector<store::StoredSpeed>& speeds);
// One for each baseline and benchmark, the one that was measured last coming first.
std::vector<SpeedSeries> all_series(const std::vector<store::StoredSpeed>& speeds);

}  // namespace pgoloop::site
