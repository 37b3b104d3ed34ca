#pragma once

#include "pgoloop/buildsys/build_system.hpp"

namespace pgoloop::buildsys {

// What a build that exited 0 really did. Refuses one that compiled or linked nothing through us.
BuildResult gather_evidence(const BuildRequest& request, const fs::path& build_directory,
                            fs::file_time_type started);

// A compile that CMake or Meson plans, once it has configured, and that would not go through the shim.
std::optional<std::string> command_that_bypasses_the_shim(const shim::TreeLayout& tree);

}  // namespace pgoloop::buildsys
