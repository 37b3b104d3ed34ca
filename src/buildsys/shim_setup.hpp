// Puts the shim between a build and its compiler.
#pragma once

#include "pgoloop/buildsys/build_system.hpp"

namespace pgoloop::buildsys {

// Fills the tree's bin/ and gives the configuration that the caller is to write.
shim::ShimConfig install_shim(const BuildRequest& request, const BuildSystem& system);

Environment build_environment(const BuildSite& site, const BuildSystem& system);

}  // namespace pgoloop::buildsys
