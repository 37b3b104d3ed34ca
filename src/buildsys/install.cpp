#include "pgoloop/buildsys/install.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include "pgoloop/buildsys/borrowed_tree.hpp"
#include "pgoloop/reference/differences.hpp"
#include "pgoloop/support/confinement.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/support/patterns.hpp"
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

ProcessSpec confined(const BuildStep& step, const BuildSite& site, const BorrowedTree& borrowed,
                     const fs::path& destination, const fs::path& temporary) {
  ProcessSpec spec{step.argv, step.directory, borrowed.environment(), site.log};
  spec.environment["DESTDIR"] = destination;
  spec.environment["TMPDIR"] = temporary;
  if (!can_confine()) return spec;
  spec.writable = {destination, temporary,   site.tree.root, site.log,
                   "/dev/null", "/dev/zero", "/dev/tty",     "/dev/shm"};
  for (const std::string& path : site.host.install_writes) spec.writable.push_back(site.project / path);
  // The step may compile some more.
  if (fs::exists(site.tree.config())) spec.writable.emplace_back(shim::read_config(site.tree.config()).cache);
  return spec;
}

// What the build system says that it would install, as lines that have the files' names in them.
std::string install_listing(const BuildSite& site, const BuildSystem& system) {
  if (!site.host.install.empty()) return site.host.install;
  std::string listing;
  for (const std::string& file : reference::read_inventory(site.tree)) {
    if (matches_any({"cmake_install.cmake", "intro-installed.json"}, file))
      listing += read_file(site.tree.root / file);
  }
  const TemporaryDirectory scratch;
  std::optional<BuildStep> step = system.install_step(site, scratch.path());
  // Even with -n, Make runs the lines that call Make.
  if (!step || step->argv.front() != "make" || !can_confine()) return listing;
  append(step->argv, {"-n", "-k"});
  const BorrowedTree borrowed(site, system);
  const llvm::Regex copies("(^|[ /=;])(install(-sh)?|cp) ");
  const std::string printed = capture(confined(*step, site, borrowed, scratch.path(), scratch.path())).output;
  for (const std::string& line : split(replace_all(printed, "\\\n", " "), '\n')) {
    if (copies.match(line)) listing += line + "\n";
  }
  return listing;
}

}  // namespace

std::set<std::string> run_install(const BuildSite& site, const BuildSystem& system, const fs::path& build,
                                  const fs::path& destination, const Strings& arguments) {
  const shim::TreeLayout& tree = site.tree;
  BuildStep step = step_for(site, system, destination);
  append(step.argv, arguments);
  const BorrowedTree borrowed(site, system);
  const TemporaryDirectory temporary;
  ProcessSpec spec = confined(step, site, borrowed, destination, temporary.path());
  spec.environment["PGOLOOP_BUILD"] = build;

  const ProcessExit exit = run(spec, {}, site.tick);
  std::set<std::string> linked;
  for (const shim::CommandRecord& command : shim::read_commands(tree.commands())) {
    if (!command.is_link()) continue;
    if (const auto info = inspect_binary(command.output)) linked.insert(info->build_id);
  }
  if (exit.ok()) return linked;
  const std::string excerpt = log_excerpt(site.log);
  const bool was_confined = !spec.writable.empty() && contains(excerpt, "Permission denied");
  throw failure(
      fmt::format("the install step {}: {}\n{}", exit.describe(), shell_join(step.argv), excerpt),
      was_confined
          ? "it may write only to DESTDIR and its build tree; if it ignores DESTDIR, set a command under "
            R"([build], such as install = 'make install PREFIX="$DESTDIR/usr/local"')"
            "; if it is meant to write elsewhere too, list that in install_writes there"
          : "targets under [build] must cover all that it installs; or set install there to a command "
            "of your own");
}

std::optional<std::string> unconfined_install_warning() {
  if (can_confine()) return std::nullopt;
  return "this kernel has no Landlock, so an install step that ignores DESTDIR will write to the machine "
         "itself";
}

Strings installed_among(const BuildSite& site, const BuildSystem& system, const Strings& names) {
  const std::string listing = install_listing(site, system);
  Strings installed;
  for (const std::string& name : names) {
    // Libtool installs libx.a when it is told to install libx.la.
    const std::string stem = llvm::Regex::escape(fs::path(name).stem().string());
    const std::string extension = llvm::Regex::escape(fs::path(name).extension().string());
    if (llvm::Regex(fmt::format("(^|[^A-Za-z0-9_.-])({}|\\*)({}|\\.la)($|[^A-Za-z0-9_.-])", stem, extension))
            .match(listing))
      installed.push_back(name);
  }
  return installed;
}

}  // namespace pgoloop::buildsys
