#pragma once

#include "pgoloop/buildsys/build.hpp"

namespace pgoloop::buildsys {

// What a build that exited 0 really did. Refuses one that compiled or linked nothing through us.
BuildResult gather_evidence(const BuildRequest& request, fs::file_time_type started);

}  // namespace pgoloop::buildsys
