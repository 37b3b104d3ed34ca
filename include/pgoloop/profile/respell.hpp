#pragma once

#include "pgoloop/profile/profile.hpp"

namespace pgoloop::profile {

using Respelling = std::function<std::string(const std::string& path)>;

// Writes an instrumented profile as text, with new paths in the names of its static functions, also
// where they are the targets of indirect calls.
void respell_sources(const Toolchain& toolchain, const Profile& profile, const Respelling& respell,
                     const fs::path& text);

// Where a file is that the shim spelled, or that is already spelled from the top of the project.
struct SourcePlace {
  bool is_generated = false;  // `path` starts at the build directory, not at the project
  std::string path;
};
SourcePlace place_of_source(const std::string& spelled);

}  // namespace pgoloop::profile
