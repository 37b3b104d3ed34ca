// How often each branch of a finished binary is taken, which is what BOLT lays code out by.
#pragma once

#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// Runs the plan's workloads, on a copy that BOLT has instrumented or under a sampler, as the plan says.
// A binary that gave no counts has no part.
PartialProfiles collect_bolt_counts(engine::Job& job, const Setup& setup, const Build& build);

}  // namespace pgoloop::stages
