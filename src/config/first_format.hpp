// Generations of store format 1 have no exact plan. This makes one from what they do have: their
// options as shown, their toolchain, and the stages that they ran.
#pragma once

#include "pgoloop/model/plan.hpp"
#include "pgoloop/store/generations.hpp"

namespace pgoloop::config {

std::optional<Plan> plan_of_first_format(const store::Generation& generation, const Plan& unrecorded);

}  // namespace pgoloop::config
