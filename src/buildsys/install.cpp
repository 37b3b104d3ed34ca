#include "pgoloop/buildsys/install.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include "pgoloop/buildsys/borrowed_tree.hpp"
#include "pgoloop/buildsys/seal.hpp"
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

// CMake and Meson write down each file and folder that they will install, in double quotes.
std::string install_scripts(const shim::TreeLayout& tree) {
  std::string scripts;
  for (const std::string& file : reference::read_inventory(tree)) {
    if (matches_any({"cmake_install.cmake", "intro-installed.json"}, file))
      scripts += read_file(tree.root / file);
  }
  return scripts;
}

// Many a step goes on when one of its copies fails.
void require_room(const fs::path& destination) {
  constexpr std::uintmax_t least_bytes = 64 << 10;
  if (fs::space(destination).available >= least_bytes) return;
  throw failure(fmt::format("the disk of {} is full, so the install step may have cut its files short",
                            destination.parent_path().string()),
                "free some space there, or point TMPDIR at another disk");
}

std::string hint_on_failure(const std::string& excerpt, bool is_confined, const Seal& seal) {
  if (seal.has_moved())
    return "the store has moved since the build, whose files name its old place; build again with 'pgoloop "
           "run'";
  if (is_confined && contains(excerpt, "Permission denied")) {
    return "it may write only to DESTDIR and its build tree; if it ignores DESTDIR, set a command under "
           R"([build], such as install = 'make install PREFIX="$DESTDIR/usr/local"')"
           "; if it is meant to write elsewhere too, list that in install_writes there";
  }
  return "targets under [build] must cover all that it installs; or set install there to a command of your "
         "own";
}

// What the build system says that it would install, as lines that have the files' names in them.
std::string install_listing(const BuildSite& site, const BuildSystem& system) {
  if (!site.host.install.empty()) return site.host.install;
  std::string listing = install_scripts(site.tree);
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
  const TemporaryDirectory temporary(destination.parent_path());
  ProcessSpec spec = confined(step, site, borrowed, destination, temporary.path());
  spec.environment["PGOLOOP_BUILD"] = build;

  Seal seal(tree);
  seal.watch(site.project);
  const ProcessExit exit = run(spec, {}, site.tick);
  seal.check_reads();
  seal.accept_own_changes();
  require_room(destination);
  if (!exit.ok()) {
    const std::string excerpt = log_excerpt(site.log);
    throw failure(fmt::format("the install step {}: {}\n{}", exit.describe(), shell_join(step.argv), excerpt),
                  hint_on_failure(excerpt, !spec.writable.empty(), seal));
  }

  std::set<std::string> linked;
  for (const shim::CommandRecord& command : shim::read_commands(tree.commands())) {
    if (!command.is_link()) continue;
    if (const auto info = inspect_binary(command.output)) linked.insert(info->build_id);
  }
  return linked;
}

std::set<fs::path> installed_sources(const shim::TreeLayout& tree, const source::SourceTree& project) {
  std::set<fs::path> named;
  for (const std::string& word : split(install_scripts(tree), '"')) {
    const fs::path path = fs::path(word + "/").lexically_normal().parent_path();
    if (const auto linked = relative_inside(path, tree.source())) named.insert(*linked);
    if (const auto inside = relative_inside(path, project.root)) named.insert(*inside);
  }
  std::set<fs::path> files;
  std::vector<fs::path> candidates = project.files;
  std::ranges::copy_if(project.links, std::back_inserter(candidates),
                       [&](const fs::path& link) { return fs::is_regular_file(project.root / link); });
  for (const fs::path& file : candidates) {
    for (fs::path part = file; !part.empty(); part = part.parent_path()) {
      if (named.contains(part) && !source::is_incidental(file)) files.insert(project.root / file);
    }
  }
  return files;
}

void require_same_file_names(const shim::TreeLayout& tree, const fs::path& store, const Strings& ignore) {
  const Seal seal(tree);
  const source::SourceTree built = seal.project();
  if (built.files.empty() || !fs::exists(built.root)) return;
  const std::set<fs::path> then = installed_sources(tree, built);
  const std::set<fs::path> now = installed_sources(tree, source::scan_tree(built.root, store, ignore));
  for (const fs::path& file : now) {
    if (!then.contains(file)) seal.refuse_source(file, "has been added");
  }
  for (const fs::path& file : then) {
    if (!fs::exists(file)) seal.refuse_source(file, "has been removed");
  }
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
