#pragma once

#include "pgoloop/driver/audit.hpp"
#include "pgoloop/driver/run.hpp"

namespace pgoloop::driver {

// Runs somebody else's build where it is, with the shim and `request.profile`, and audits it.
WatchedBuild exec_with_profile(const fs::path& project, const fs::path& store_root, RunRequest request,
                               const Strings& argv, audit::BuildOutput output);

}  // namespace pgoloop::driver
