// Build files that apply a profile with no pgoloop installed.
#pragma once

#include <map>

#include "pgoloop/buildsys/settings.hpp"
#include "pgoloop/toolchain/option_set.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::buildsys {

// An instrumented profile names static functions by the paths that the compiler was given. CMake and
// Meson choose those, so their profile is text with these marks, which a script fills in.
constexpr const char* source_mark = "@SOURCE@";
constexpr const char* build_mark = "@BUILD@";

struct FragmentRequest {
  std::string name;
  fs::path directory;  // from the top of the project
  OptionSet options;
  std::vector<Strings> commands;  // that the generation's own build ran, if it has one
  bool has_shared_libraries = false;
  fs::path project;
  BuildSettings settings;
  Toolchain toolchain;
};

struct Fragment {
  std::string profile_file;
  bool profile_has_marks = false;
  // The compiler is given paths from the folder that it runs in, not from the top of the project.
  bool compiles_in_source_folders = false;
  std::map<std::string, std::string> files;
  std::string usage;
};

}  // namespace pgoloop::buildsys
