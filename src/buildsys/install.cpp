#include "pgoloop/buildsys/install.hpp"

#include <fmt/core.h>

#include "pgoloop/buildsys/borrowed_tree.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/toolchain/binary.hpp"

namespace pgoloop::buildsys {
namespace {

BuildStep step_for(const BuildSite& site, const BuildSystem& system, const fs::path& destination) {
  // The last word is the shell's $0, so that further arguments become "$@".
  if (!site.host.install.empty())
    return {{"/bin/sh", "-c", site.host.install, "install"}, system.source_directory(site)};
  if (const auto step = system.install_step(site, destination)) return *step;
  throw bad_input(
      fmt::format("a {} build has no install step of its own", system.traits().name),
      "set install under [build] to a command that copies from \"$PGOLOOP_BUILD\" to \"$DESTDIR\"");
}

}  // namespace

std::set<std::string> run_install(const BuildSite& site, const BuildSystem& system, const fs::path& build,
                                  const fs::path& destination, const Strings& arguments) {
  const shim::TreeLayout& tree = site.tree;
  BuildStep step = step_for(site, system, destination);
  append(step.argv, arguments);
  const BorrowedTree borrowed(site, system);
  Environment environment = borrowed.environment();
  environment["DESTDIR"] = destination;
  environment["PGOLOOP_BUILD"] = build;

  const ProcessExit exit = run({step.argv, step.directory, environment, site.log});
  std::set<std::string> linked;
  for (const shim::CommandRecord& command : shim::read_commands(tree.commands())) {
    if (!command.is_link()) continue;
    if (const auto info = inspect_binary(command.output)) linked.insert(info->build_id);
  }
  if (exit.ok()) return linked;
  throw failure(
      fmt::format("the install step {}: {}\n{}", exit.describe(), shell_join(step.argv),
                  log_excerpt(site.log)),
      "targets under [build] must cover all that it installs; or set install there to a command of your own");
}

}  // namespace pgoloop::buildsys
