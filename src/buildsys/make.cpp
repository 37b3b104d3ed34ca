// Builds that run in a copy of the project: Make, autotools and a free-form command.
#include "fragments.hpp"
#include "patterns.hpp"
#include "pgoloop/support/error.hpp"
#include "shimmed.hpp"

namespace pgoloop::buildsys {
namespace {

// The shim answers to the usual names, so most Makefiles keep their CC, with whatever flags they
// put in it. Only a path or a versioned name is replaced, and its flags are carried over.
Strings compiler_assignment(const std::string& variable, const std::string& makefile) {
  for (const std::string& value : matches("^[ \t]*" + variable + "[ \t]*:?=[ \t]*([^#]*)", makefile)) {
    const std::string program = value.substr(0, value.find_first_of(" \t\r"));
    if (contains(program, "$") ||
        !matches("^(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+|ccache)$", program).empty())
      continue;
    const std::string flags = contains(value, "\\") ? "" : std::string(trim(value.substr(program.size())));
    const bool is_cxx = variable == "CXX" || contains(program, "++");
    return {variable + (is_cxx ? "=clang++ " : "=clang ") + flags};
  }
  return {};
}

BuildStep make(const StepInput& input, const Strings& assignments, const Strings& targets) {
  Strings argv = {"make", "-j" + input.jobs};
  append(argv, assignments);
  append(argv, input.settings.build_args);
  append(argv, targets);
  return {argv, input.source};
}

// DESTDIR is in the environment too, but only the command line beats a Makefile's own assignment.
BuildStep make_install(const StepInput& input, const Strings& assignments) {
  return make(input, assignments, {"install", "DESTDIR=" + input.destination.string()});
}

class Make : public ShimmedSystem {
 public:
  Make()
      : ShimmedSystem({.name = "make",
                       .marker_files = {"GNUmakefile", "makefile", "Makefile"},
                       .programs = {"make"},
                       .in_tree = true,
                       .fragment = make_fragment}) {}

  void validate(const BuildSettings& settings, const fs::path& source) const override {
    const Strings options = {join(settings.args, "\n"), join(settings.build_args, "\n")};
    const bool names_own_makefile =
        !matches("^(-[a-zA-Z]*[fC]|--file|--makefile|--directory)", join(options, "\n")).empty();
    if (!names_own_makefile) BuildSystem::validate(settings, source);
  }

  BuildSteps steps(const StepInput& input) const override {
    std::string makefile;
    for (const std::string& name : traits().marker_files) {
      if (makefile.empty() && fs::exists(input.source / name)) makefile = read_file(input.source / name);
    }
    Strings assignments = compiler_assignment("CC", makefile);
    append(assignments, compiler_assignment("CXX", makefile));
    append(assignments, input.settings.args);
    return {.build = make(input, assignments, input.settings.targets),
            .install = make_install(input, assignments)};
  }
};

class Autotools : public ShimmedSystem {
 public:
  Autotools()
      : ShimmedSystem({.name = "autotools",
                       .marker_files = {"configure", "configure.ac"},
                       .programs = {"make"},
                       .in_tree = true}) {}

  BuildSteps steps(const StepInput& input) const override {
    BuildSteps steps{.build = make(input, {}, input.settings.targets), .install = make_install(input, {})};
    Strings configure = {"./configure"};
    if (!fs::exists(input.source / "configure")) {
      steps.configure.push_back({{"autoreconf", "--install"}, input.source});
    } else if (!find_program((input.source / "configure").string())) {
      // It has lost its permission to execute, as in a zip file.
      configure = {"sh", "./configure"};
    }
    append(configure, input.settings.args);
    steps.configure.push_back({configure, input.source});
    return steps;
  }
};

class FreeForm : public ShimmedSystem {
 public:
  FreeForm()
      : ShimmedSystem({.name = "command", .programs = {"sh"}, .in_tree = true, .takes_command = true}) {}

  void validate(const BuildSettings& settings, const fs::path&) const override {
    if (settings.targets.empty() && settings.args.empty() && settings.build_args.empty()) return;
    throw bad_input("[build] targets, args and build_args do nothing for a free-form command",
                    "write them into the command");
  }

  BuildSteps steps(const StepInput& input) const override {
    return {.build = {shell_command(input.settings.command), input.source}};
  }
};

}  // namespace

std::unique_ptr<BuildSystem> make_system() {
  return std::make_unique<Make>();
}

std::unique_ptr<BuildSystem> autotools_system() {
  return std::make_unique<Autotools>();
}

std::unique_ptr<BuildSystem> command_system() {
  return std::make_unique<FreeForm>();
}

}  // namespace pgoloop::buildsys
