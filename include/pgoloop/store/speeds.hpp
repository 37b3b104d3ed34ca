// Benchmark results, kept for reports.
#pragma once

#include "pgoloop/model/speed.hpp"
#include "pgoloop/store/store.hpp"

namespace pgoloop::store {

void add_speed(Store& store, GenerationId a, GenerationId b, const SpeedReport& speed);
// The newest measurement of `b`, against `a` if that is given, with `against` set.
std::optional<SpeedReport> last_speed(const Store& store, std::optional<GenerationId> a, GenerationId b);

}  // namespace pgoloop::store
