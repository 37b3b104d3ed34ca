#include <algorithm>

#include "adapter.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::buildsys {
namespace {

// A project that falls back to Debug has not chosen how its releases are built.
bool project_chooses_build_type(const fs::path& source) {
  std::string text = read_file(source / "CMakeLists.txt");
  std::error_code missing;
  for (const fs::directory_entry& module : fs::directory_iterator(source / "cmake", missing)) {
    if (module.path().extension() == ".cmake") text += read_file(module.path());
  }
  const Strings types = matches(
      "^[ \t]*[sS][eE][tT][ \t]*\\([[:space:]]*CMAKE_BUILD_TYPE[[:space:]]+\"?([^[:space:]\")]+)", text);
  return !types.empty() && !any_contains(types, "Debug");
}

}  // namespace

BuildSteps cmake_steps(const AdapterInput& input) {
  const BuildSettings& settings = input.settings;
  const fs::path bin = input.tree.bin();
  Strings configure = {"cmake", "-S", input.source, "-B", input.tree.build(), "--no-warn-unused-cli"};
  const bool generator_chosen =
      std::ranges::any_of(settings.args, [](const std::string& arg) { return arg.starts_with("-G"); });
  if (!generator_chosen && variable_for_build(settings, "CMAKE_GENERATOR").empty() && find_program("ninja")) {
    configure.emplace_back("-GNinja");
  }
  std::string type = variable_for_build(settings, "CMAKE_BUILD_TYPE");
  for (const std::string& arg : settings.args) {
    if (contains(arg, "CMAKE_BUILD_TYPE")) type = arg.substr(arg.find('=') + 1);
    if (!matches("(CMAKE_(C|CXX)_COMPILER)[:=]", arg).empty()) {
      throw bad_input("[build] args chooses the compiler: " + arg,
                      "remove it, and set clang under [toolchain]");
    }
  }
  if (type.empty() && !project_chooses_build_type(input.source)) type = "Release";
  append(configure, settings.args);
  if (!type.empty()) configure.push_back("-DCMAKE_BUILD_TYPE=" + type);
  // With an absolute run path, a binary would depend on where its build tree is.
  configure.emplace_back("-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON");
  for (const auto& [variable, program] : {std::pair{"C_COMPILER", "clang"},
                                          {"CXX_COMPILER", "clang++"},
                                          {"AR", "llvm-ar"},
                                          {"RANLIB", "llvm-ranlib"},
                                          {"C_COMPILER_AR", "llvm-ar"},
                                          {"C_COMPILER_RANLIB", "llvm-ranlib"},
                                          {"CXX_COMPILER_AR", "llvm-ar"},
                                          {"CXX_COMPILER_RANLIB", "llvm-ranlib"}}) {
    configure.push_back(std::string("-DCMAKE_") + variable + "=" + (bin / program).string());
  }

  Strings build = {"cmake", "--build", input.tree.build(), "--parallel", input.jobs};
  append(build, {"--config", type.empty() ? "Release" : type});
  for (const std::string& target : settings.targets) append(build, {"--target", target});
  append(build, settings.build_args);
  return {{{configure, input.source}}, {build, input.source}};
}

}  // namespace pgoloop::buildsys
