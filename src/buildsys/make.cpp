// Builds that run in a copy of the project: Make, autotools and a free-form command.
#include "adapter.hpp"

namespace pgoloop::buildsys {
namespace {

// An assignment on make's command line replaces the Makefile's, so "CC = gcc -std=gnu99" would
// lose its flags unless they are carried over.
std::string compiler_assignment(const std::string& variable, const std::string& compiler,
                                const std::string& makefile) {
  const Strings values = matches("^" + variable + "[ \t]*:?=([^#]*)", makefile);
  const std::size_t flags = values.size() == 1 ? values[0].find(" -") : std::string::npos;
  return variable + "=" + compiler +
         (flags == std::string::npos || contains(values[0], "\\")
              ? ""
              : " " + std::string(trim(values[0].substr(flags))));
}

BuildStep make(const AdapterInput& input, const Strings& assignments) {
  Strings argv = {"make", "-j" + input.jobs};
  append(argv, assignments);
  append(argv, input.settings.build_args);
  append(argv, input.settings.targets);
  return {argv, input.source};
}

}  // namespace

BuildSteps make_steps(const AdapterInput& input) {
  std::string makefile;
  for (const std::string& name : adapter_for("make").marker_files) {
    if (makefile.empty() && fs::exists(input.source / name)) makefile = read_file(input.source / name);
  }
  Strings assignments = {compiler_assignment("CC", "clang", makefile),
                         compiler_assignment("CXX", "clang++", makefile)};
  append(assignments, input.settings.args);
  return {{}, make(input, assignments)};
}

BuildSteps autotools_steps(const AdapterInput& input) {
  BuildSteps steps{.build = make(input, {})};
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
