#pragma once

#include "pgoloop/stages/build.hpp"

namespace pgoloop::stages {

// Builds with `options` on what feeds the reference's outputs. While that fails, it takes them away from
// what the failure points to, and builds again, which the cache makes cheap.
buildsys::BuildResult guided_build(const Builder& builder, const OptionSet& options, const Build& reference,
                                   Workplace& place);

}  // namespace pgoloop::stages
