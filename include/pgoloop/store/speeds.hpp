// Benchmark results, kept for reports.
#pragma once

#include "pgoloop/store/store.hpp"
#include "pgoloop/support/json.hpp"

namespace pgoloop::store {

void add_speed(Store& store, GenerationId a, GenerationId b, const Json& speed);
// The newest measurement of `b`, against `a` if that is given, with `against` in it. Null if there is none.
Json last_speed(const Store& store, std::optional<GenerationId> a, GenerationId b);

}  // namespace pgoloop::store
