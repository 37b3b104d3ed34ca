#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "fragments.hpp"
#include "patterns.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"
#include "shimmed.hpp"

namespace pgoloop::buildsys {
namespace {

const std::map<std::string, std::string> programs = {{"CMAKE_C_COMPILER", "clang"},
                                                     {"CMAKE_CXX_COMPILER", "clang++"},
                                                     {"CMAKE_AR", "llvm-ar"},
                                                     {"CMAKE_RANLIB", "llvm-ranlib"},
                                                     {"CMAKE_C_COMPILER_AR", "llvm-ar"},
                                                     {"CMAKE_C_COMPILER_RANLIB", "llvm-ranlib"},
                                                     {"CMAKE_CXX_COMPILER_AR", "llvm-ar"},
                                                     {"CMAKE_CXX_COMPILER_RANLIB", "llvm-ranlib"}};

// A compiler is a list of its path and the flags from $CC or $CXX.
std::string value_for(const StepInput& input, const std::string& program) {
  if (!program.starts_with("clang")) return input.tree.bin() / program;
  Strings words = {input.tree.tools() / program};
  append(words, flags_in_compiler_variable(input.host, program == "clang" ? "CC" : "CXX"));
  return join(words, ";");
}

// A project that falls back to Debug has not chosen how its releases are built.
bool project_chooses_build_type(const fs::path& source) {
  std::string text = read_file(source / "CMakeLists.txt");
  std::error_code missing;
  for (const fs::directory_entry& module : fs::directory_iterator(source / "cmake", missing)) {
    if (module.path().extension() == ".cmake") text += read_file(module.path());
  }
  const Strings types = matches(
      "^[ \t]*[sS][eE][tT][ \t]*\\([[:space:]]*CMAKE_BUILD_TYPE[[:space:]]+\"?([^[:space:]\")]+)", text);
  const auto is_debug = [](llvm::StringRef type) { return type.contains_insensitive("debug"); };
  return !types.empty() && std::ranges::none_of(types, is_debug);
}

// CMake resolves the preset, and lists its variables as NAME:TYPE="VALUE".
std::string list_preset(const StepInput& input) {
  const BuildSettings& settings = input.settings;
  if (settings.preset.empty()) return "";
  const Captured listed = capture({.argv = {"cmake", "--preset=" + settings.preset, "-N"},
                                   .directory = input.source,
                                   .environment = {input.host.env.begin(), input.host.env.end()}});
  if (!listed.exit.ok())
    throw bad_input("[build] preset: " + std::string(trim(listed.output)),
                    "'cmake --list-presets' shows them");
  return listed.output;
}

// As CMake will see it: from the arguments, else the preset, else the environment.
std::string variable(const StepInput& input, const std::string& preset, const std::string& name) {
  const BuildSettings& settings = input.settings;
  const Strings listed = matches("^  " + name + "[:A-Z]*=\"(.*)\"$", preset);
  std::string value = listed.empty() ? variable_for_build(input.host, name.c_str()) : listed.front();
  const bool is_toolchain = name == "CMAKE_TOOLCHAIN_FILE";
  for (std::size_t i = 0; i < settings.args.size(); ++i) {
    const std::string& arg = settings.args[i];
    if (!matches("^(-D)?" + name + "[:=]", arg).empty() || (is_toolchain && arg.starts_with("--toolchain=")))
      value = arg.substr(arg.find('=') + 1);
    if (is_toolchain && i > 0 && settings.args[i - 1] == "--toolchain") value = arg;
  }
  return value;
}

// A toolchain file beats both $CC and -D, so it is included by one that has the last word. That
// also reaches the sub-projects to which the project hands CMAKE_TOOLCHAIN_FILE on.
fs::path wrap_toolchain(const StepInput& input, const std::string& file) {
  if (!fs::is_regular_file(input.source / file))
    throw bad_input("there is no CMake toolchain file " + (input.source / file).string(),
                    "make it first, for example with prepare under [build]");
  std::string text = fmt::format("include([==[{}]==])\n", (input.source / file).string());
  for (const auto& [name, program] : programs)
    text += fmt::format("set({0} [==[{1}]==] CACHE FILEPATH \"\" FORCE)\nset({0} [==[{1}]==])\n", name,
                        value_for(input, program));
  fs::path wrapper = input.tree.root / "toolchain.cmake";
  if (!fs::exists(wrapper)) write_file(wrapper, text);
  return wrapper;
}

BuildSteps cmake_steps(const StepInput& input) {
  const BuildSettings& settings = input.settings;
  Strings configure = {"cmake", "-S", input.source, "-B", input.tree.build(), "--no-warn-unused-cli"};
  const std::string preset = list_preset(input);
  const bool generator_chosen =
      std::ranges::any_of(settings.args, [](const std::string& arg) { return arg.starts_with("-G"); });
  if (!settings.preset.empty()) {
    configure.push_back("--preset=" + settings.preset);
  } else if (!generator_chosen && variable_for_build(input.host, "CMAKE_GENERATOR").empty() &&
             find_program("ninja")) {
    configure.emplace_back("-GNinja");
  }
  for (const std::string& arg : settings.args) {
    if (!matches("(CMAKE_(C|CXX)_COMPILER)[:=]", arg).empty())
      throw bad_input("[build] args chooses the compiler: " + arg,
                      "remove it, and set clang under [toolchain]");
  }
  append(configure, settings.args);
  std::string type = variable(input, preset, "CMAKE_BUILD_TYPE");
  if (type.empty() && !project_chooses_build_type(input.source)) type = "Release";
  if (!type.empty()) configure.push_back("-DCMAKE_BUILD_TYPE=" + type);
  // With an absolute run path, a binary would depend on where its build tree is.
  append(configure, {"-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"});
  for (const auto& [name, program] : programs)
    configure.push_back("-D" + name + "=" + value_for(input, program));
  if (const std::string file = variable(input, preset, "CMAKE_TOOLCHAIN_FILE"); !file.empty())
    configure.push_back("-DCMAKE_TOOLCHAIN_FILE=" + wrap_toolchain(input, file).string());

  const std::string config = type.empty() ? "Release" : type;
  Strings build = {"cmake", "--build", input.tree.build(), "--parallel", input.jobs, "--config", config};
  for (const std::string& target : settings.targets) append(build, {"--target", target});
  append(build, settings.build_args);
  return {.configure = {{configure, input.source}},
          .build = {build, input.source},
          .install = BuildStep{{"cmake", "--install", input.tree.build(), "--config", config}, input.source}};
}

class CMake : public ShimmedSystem {
 public:
  CMake()
      : ShimmedSystem({.name = "cmake",
                       .marker_files = {"CMakeLists.txt"},
                       .programs = {"cmake"},
                       .takes_preset = true,
                       .fragment = cmake_fragment}) {}

  BuildSteps steps(const StepInput& input) const override { return cmake_steps(input); }
};

}  // namespace

std::unique_ptr<BuildSystem> cmake_system() {
  return std::make_unique<CMake>();
}

}  // namespace pgoloop::buildsys
