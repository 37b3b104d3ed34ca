#include "pgoloop/buildsys/install.hpp"

#include <fmt/core.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "shim_setup.hpp"

namespace pgoloop::buildsys {

std::set<std::string> run_install(const BuildRequest& request, const fs::path& build,
                                  const fs::path& destination, const Strings& arguments) {
  const BuildSettings& settings = request.settings;
  const shim::TreeLayout& tree = request.tree;
  const Adapter& adapter = adapter_for(settings.system);
  const fs::path source = source_directory(request);
  BuildStep step{{"/bin/sh", "-c", settings.install, "install"}, source};
  if (settings.install.empty())
    step = adapter.steps != nullptr ? adapter.steps({settings, tree, source, "1"}).install : BuildStep();
  if (step.argv.empty()) {
    throw bad_input(
        fmt::format("a {} build has no install step of its own", settings.system),
        "set install under [build] to a command that copies from \"$PGOLOOP_BUILD\" to \"$DESTDIR\"");
  }
  // On its command line too, where it beats the Makefile's own.
  if (step.argv.front() == "make") step.argv.push_back("DESTDIR=" + destination.string());
  append(step.argv, arguments);
  Environment environment = build_environment(request, adapter, job_count(settings));
  environment["DESTDIR"] = destination;
  environment["PGOLOOP_BUILD"] = build;

  const std::uintmax_t log_size = fs::file_size(tree.commands());
  const ProcessExit exit = run({step.argv, step.directory, environment, request.log});
  std::set<std::string> linked;
  for (const shim::CommandRecord& command : shim::read_commands(tree.commands())) {
    if (command.kind != shim::CommandKind::Link) continue;
    if (const auto info = inspect_binary(command.output)) linked.insert(info->build_id);
  }
  // The tree's log is the record of its build alone.
  fs::resize_file(tree.commands(), log_size);
  if (exit.ok()) return linked;
  throw failure(
      fmt::format("the install step {}: {}\n{}", exit.describe(), shell_join(step.argv),
                  log_excerpt(request.log)),
      "targets under [build] must cover all that it installs; or set install there to a command of your own");
}

}  // namespace pgoloop::buildsys
