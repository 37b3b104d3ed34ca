// Benchmark results, kept for reports.
#pragma once

#include "pgoloop/model/speed.hpp"
#include "pgoloop/store/store.hpp"

namespace pgoloop::store {

void add_speed(Store& store, GenerationId a, GenerationId b, const SpeedReport& speed);
// The newest measurement of the two, in whichever order it was made, as of `b` and with `against` set.
std::optional<SpeedReport> last_speed(const Store& store, GenerationId a, GenerationId b);

struct StoredSpeed {
  GenerationId a{};
  GenerationId b{};
  SpeedReport speed;
};
// Newest first.
std::vector<StoredSpeed> recent_speeds(const Store& store, std::int64_t limit);

}  // namespace pgoloop::store
