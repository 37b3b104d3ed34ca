// Bazel builds through its own FDO flags, in its own sandbox, with no shim.
#pragma once

#include "pgoloop/buildsys/build.hpp"

namespace pgoloop::buildsys {

BuildResult run_bazel_build(const BuildRequest& request);

bool is_bazel_build(const Strings& argv);
// Runs a user's own "bazel ... build ..." as it is, and gives its compiles and links.
std::vector<shim::CommandRecord> observe_bazel_build(const Strings& argv);

}  // namespace pgoloop::buildsys
