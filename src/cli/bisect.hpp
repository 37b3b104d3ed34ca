#pragma once

#include "pgoloop/cli/command.hpp"
#include "pgoloop/workflows/bisect.hpp"

namespace pgoloop::cli {

// A line for each try, in place of one for each stage of its build.
workflows::Observer bisection_progress();
Outcome outcome_of(const workflows::Bisected& bisected);

}  // namespace pgoloop::cli
