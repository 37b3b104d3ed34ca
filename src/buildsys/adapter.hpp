#pragma once

#include <vector>

#include "pgoloop/buildsys/settings.hpp"
#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::buildsys {

struct AdapterInput {
  const BuildSettings& settings;
  shim::TreeLayout tree;
  fs::path source;  // the folder with the top build file, in the project or its copy
  std::string jobs;
};

struct BuildStep {
  Strings argv;
  fs::path directory;
};

struct BuildSteps {
  std::vector<BuildStep> configure;
  BuildStep build;
  BuildStep install;  // empty if there is none; it takes $DESTDIR
};

// One build system.
struct Adapter {
  std::string name;
  Strings marker_files;
  std::string program;
  // It writes beside its sources, and has no notion of a release build.
  bool in_tree = false;
  BuildSteps (*steps)(const AdapterInput&) = nullptr;
};

const Adapter& adapter_for(const std::string& system);

BuildSteps cmake_steps(const AdapterInput& input);
BuildSteps meson_steps(const AdapterInput& input);
BuildSteps make_steps(const AdapterInput& input);
BuildSteps autotools_steps(const AdapterInput& input);
BuildSteps command_steps(const AdapterInput& input);

// One that CMake plans, once it has configured.
std::optional<std::string> command_that_bypasses_the_shim(const shim::TreeLayout& tree);

bool any_contains(const Strings& words, std::string_view part);
// The first group of each match of a POSIX extended expression; ^ and $ match at line ends.
Strings matches(const std::string& pattern, const std::string& text);

}  // namespace pgoloop::buildsys
