// Build files that apply a profile with no pgoloop installed.
#pragma once

#include <map>

#include "pgoloop/toolchain/option_set.hpp"

namespace pgoloop::buildsys {

inline const Strings fragment_systems = {"bazel", "cmake", "meson", "make"};

// An instrumented profile names static functions by the paths that the compiler was given. CMake and
// Meson choose those, so their profile is text with these marks, which a script fills in.
constexpr const char* source_mark = "@SOURCE@";
constexpr const char* build_mark = "@BUILD@";

struct FragmentRequest {
  std::string system;
  std::string name;
  fs::path directory;  // from the top of the project
  OptionSet options;
  std::string bazel_staged_in;  // empty: the usual place
};

struct Fragment {
  std::string profile_file;
  bool profile_has_marks = false;
  std::map<std::string, std::string> files;
  std::string usage;
};

Fragment make_fragment(const FragmentRequest& request);

}  // namespace pgoloop::buildsys
