#pragma once

#include <map>
#include <optional>
#include <string>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::buildsys {

// The [build] table.
struct BuildSettings {
  std::string system;  // empty: detect it
  fs::path source;     // the subfolder with the top build file
  std::string preset;
  std::string prepare;
  std::string install;
  std::string command;
  Strings targets;
  Strings args;
  Strings build_args;
  Strings startup_args;
  std::map<std::string, std::string> env;
  Strings outputs;
  Strings ignore;
  std::optional<int> jobs;
  std::optional<bool> ccache;  // unset: on if the environment or `args` ask for ccache
};

Strings system_names();
// Nothing if no build file is recognized.
std::optional<std::string> detect_system(const fs::path& directory);
// `settings` with the system filled in, checked against the project and the programs on PATH.
BuildSettings resolve(BuildSettings settings, const fs::path& project);
int job_count(const BuildSettings& settings);
// As the build will see it; empty if it is not set.
std::string variable_for_build(const BuildSettings& settings, const char* name);
// Builds that write among their sources run in a copy of the project.
bool builds_in_copy(const BuildSettings& resolved);

}  // namespace pgoloop::buildsys
