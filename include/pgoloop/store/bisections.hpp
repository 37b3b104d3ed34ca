#pragma once

#include <set>

#include "pgoloop/model/bisection.hpp"
#include "pgoloop/store/store.hpp"

namespace pgoloop::store {

constexpr const char* bisect_job = "bisect";

void save_bisection(Store& store, JobId job, const Hash& question, const Bisection& bisection);
std::optional<Bisection> bisection_of(const Store& store, JobId job);
std::optional<Bisection> last_bisection(const Store& store, const Hash& question);

// Removes the stages that any bisection ran, unless a generation or another job uses them. So only one may
// run at a time.
void discard_tries(Store& store, const std::set<StageId>& except);

}  // namespace pgoloop::store
