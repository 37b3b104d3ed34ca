// The project's own install step. It is confined to its destination and its build tree where the kernel
// allows that, since many a Makefile ignores DESTDIR.
#pragma once

#include "pgoloop/buildsys/build_system.hpp"

namespace pgoloop::buildsys {

// Runs it in a finished tree, and holds what it reads to the tree's seal. Gives the build ids of all that was
// linked through the shim there, since libtool links again when it installs.
std::set<std::string> run_install(const BuildSite& site, const BuildSystem& system, const fs::path& build,
                                  const fs::path& destination, const Strings& arguments);

// The project's files that CMake or Meson will install from where they are.
std::set<fs::path> installed_sources(const shim::TreeLayout& tree, const source::SourceTree& project);

// Refuses if one of those has come or gone since the tree was sealed.
void require_same_file_names(const shim::TreeLayout& tree, const fs::path& store, const Strings& ignore);

// To say before run_install(). Nothing if the step will be confined.
std::optional<std::string> unconfined_install_warning();

// Those of these files, named without their folders, that the step seems to install. It is not run.
Strings installed_among(const BuildSite& site, const BuildSystem& system, const Strings& names);

}  // namespace pgoloop::buildsys
