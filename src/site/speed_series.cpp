#include "speed_series.hpp"

#include <set>

namespace pgoloop::site {

SpeedSeries series_against(GenerationId baseline, const SpeedReport& like,
                           const std::vector<store::StoredSpeed>& speeds) {
  SpeedSeries series{baseline, like.command, like.metric};
  for (const auto& [a, b, speed] : speeds) {
    if (speed.command != like.command || speed.metric != like.metric || !speed.interval || a == b) continue;
    if (a == baseline) series.points.try_emplace(b, speed);
    if (b == baseline) series.points.try_emplace(a, reversed(speed));
  }
  return series;
}

std::vector<SpeedSeries> all_series(const std::vector<store::StoredSpeed>& speeds) {
  std::vector<SpeedSeries> all;
  std::set<std::tuple<GenerationId, std::string, std::string>> seen;
  for (const store::StoredSpeed& each : speeds) {
    if (!seen.emplace(each.a, each.speed.command, each.speed.metric).second) continue;
    SpeedSeries series = series_against(each.a, each.speed, speeds);
    if (!series.points.empty()) all.push_back(std::move(series));
  }
  return all;
}

}  // namespace pgoloop::site
