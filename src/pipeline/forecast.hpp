#pragma once

#include "pgoloop/pipeline/run.hpp"

namespace pgoloop::pipeline {

// The names of the stages that run_loop() goes through. A dry run cannot follow the loop past a stage that
// has to run, since it lacks that stage's output. Stages that depend on such an output are left out, such as
// the further builds of a replay.
Strings stage_names(const RunSpec& spec);

}  // namespace pgoloop::pipeline
