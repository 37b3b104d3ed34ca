#pragma once

#include "loop.hpp"

namespace pgoloop::pipeline {

// Says what any build of the project shows, so that nobody has to wait for the last one to learn it.
void take_first_look(const Run& run, const Build& build);

}  // namespace pgoloop::pipeline
