// No profile helps code that is compiled at -O0, and a build type is easily left at its default.
#pragma once

#include "pgoloop/model/training.hpp"
#include "pgoloop/stages/build.hpp"

namespace pgoloop::stages {

// Refuses the build if most sources of the output that training reached most were compiled at -O0. Without
// `reach` any output may be the hot one, so it is refused if all are like that.
void require_optimization(const Builder& builder, const shim::TreeLayout& tree, const Build& build,
                          const std::optional<std::vector<Reach>>& reach);

}  // namespace pgoloop::stages
