// Builds that run in a copy of the project: Make, autotools and a free-form command.
#include "adapter.hpp"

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
    return {variable + (variable == "CXX" || contains(program, "++") ? "=clang++ " : "=clang ") + flags};
  }
  return {};
}

BuildStep make(const AdapterInput& input, const Strings& assignments, const Strings& targets) {
  Strings argv = {"make", "-j" + input.jobs};
  append(argv, assignments);
  append(argv, input.settings.build_args);
  append(argv, targets);
  return {argv, input.source};
}

}  // namespace

BuildSteps make_steps(const AdapterInput& input) {
  std::string makefile;
  for (const std::string& name : adapter_for("make").marker_files) {
    if (makefile.empty() && fs::exists(input.source / name)) makefile = read_file(input.source / name);
  }
  Strings assignments = compiler_assignment("CC", makefile);
  append(assignments, compiler_assignment("CXX", makefile));
  append(assignments, input.settings.args);
  return {{}, make(input, assignments, input.settings.targets), make(input, assignments, {"install"})};
}

BuildSteps autotools_steps(const AdapterInput& input) {
  BuildSteps steps{.build = make(input, {}, input.settings.targets), .install = make(input, {}, {"install"})};
  if (!fs::exists(input.source / "configure"))
    steps.configure.push_back({{"autoreconf", "--install"}, input.source});
  const bool runnable = !steps.configure.empty() || find_program((input.source / "configure").string());
  Strings configure = runnable ? Strings{"./configure"} : Strings{"sh", "./configure"};
  append(configure, input.settings.args);
  steps.configure.push_back({configure, input.source});
  return steps;
}

BuildSteps command_steps(const AdapterInput& input) {
  return {{}, {shell_command(input.settings.command), input.source}};
}

}  // namespace pgoloop::buildsys
