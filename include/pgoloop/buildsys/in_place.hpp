#pragma once

#include "pgoloop/buildsys/build_system.hpp"

namespace pgoloop::buildsys {

// Runs somebody else's build where it is, with the shim as its compiler. The request's tree then holds
// only the shim and its logs.
ProcessExit run_in_place(const BuildRequest& request, const Strings& argv);

}  // namespace pgoloop::buildsys
