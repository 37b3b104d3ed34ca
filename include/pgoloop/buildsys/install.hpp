#pragma once

#include "pgoloop/buildsys/build_system.hpp"

namespace pgoloop::buildsys {

// Runs the project's install step in a finished tree. Gives the build ids of all that was linked
// through the shim there, since libtool links again when it installs.
std::set<std::string> run_install(const BuildSite& site, const BuildSystem& system, const fs::path& build,
                                  const fs::path& destination, const Strings& arguments);

}  // namespace pgoloop::buildsys
