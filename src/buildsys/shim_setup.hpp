// Puts the shim between a build and its compiler.
#pragma once

#include "adapter.hpp"
#include "pgoloop/buildsys/build.hpp"

namespace pgoloop::buildsys {

// Fills the tree's bin/ and gives the configuration that the caller is to write.
shim::ShimConfig install_shim(const BuildRequest& request, const Adapter& adapter);

// The folder with the top build file, in the project or its copy.
fs::path source_directory(const BuildRequest& request);

Environment build_environment(const BuildRequest& request, const Adapter& adapter, int jobs);

}  // namespace pgoloop::buildsys
