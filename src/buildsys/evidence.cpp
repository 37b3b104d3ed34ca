#include "evidence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "made_files.hpp"
#include "patterns.hpp"
#include "pgoloop/reference/notes.hpp"
#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::buildsys {
namespace {

using shim::CommandKind;
using shim::CommandRecord;

// An entry of compile_commands.json.
struct PlannedCompile {
  std::string file;
  std::string command;

  void fields(auto& field) {
    field("file", file);
    field("command", command);
  }
};

std::vector<PlannedCompile> planned_compiles(const fs::path& build) {
  try {
    return Document::parse(read_file(build / "compile_commands.json")).as<std::vector<PlannedCompile>>();
  } catch (const Error&) {
    // Without a plan, the build is judged by what it ran.
    return {};
  }
}

void require_work(const BuildRequest& request, const std::vector<CommandRecord>& commands) {
  const auto any = [&](CommandKind kind) {
    return std::ranges::count(commands, kind, &CommandRecord::kind) > 0;
  };
  const std::string log = "; the log is in " + display_path(request.log);
  if (!any(CommandKind::Compile)) {
    throw refusal("the build succeeded but compiled nothing through pgoloop",
                  "it may call a compiler by a full path or versioned name instead of $CC and $CXX (for "
                  "Make, set args = [\"CC=clang\"] under [build]), find its work already done (clean the "
                  "project), or have a default target that builds nothing" +
                      log);
  }
  if (!any(CommandKind::Link) && !any(CommandKind::DirectLink)) {
    throw refusal("the build linked no executable or shared library through pgoloop",
                  "add a program to targets under [build], and link with $CC or $CXX instead of ld" + log);
  }
}

// CMake and Meson list what they read, also outside the project, to know when to configure again.
Strings configure_inputs(const fs::path& build) {
  Strings files;
  if (fs::exists(build / "build.ninja")) {
    for_each_line(build / "build.ninja", [&](std::string_view line) {
      if (!line.starts_with("build build.ninja")) return;
      for (const std::string& word : split(replace_all(std::string(line), "$ ", "\n"), ' '))
        files.push_back(replace_all(word, "\n", " "));
    });
  }
  if (fs::exists(build / "CMakeFiles" / "Makefile.cmake"))
    append(files, split(read_file(build / "CMakeFiles" / "Makefile.cmake"), '"'));
  std::erase_if(files, [&](const std::string& word) {
    std::error_code no_path;
    return !fs::is_regular_file(build / word, no_path);
  });
  return files;
}

// The path with only its steps upwards resolved, so that a link on the way down may later point elsewhere.
// Nothing if it is in the project or the tree, or is a device's.
std::optional<fs::path> outside_of(const fs::path& path, const shim::TreeLayout& tree,
                                   const fs::path& project) {
  fs::path place;
  for (const fs::path& part : path) {
    std::error_code missing;
    place = part == ".." ? fs::weakly_canonical(place / part, missing) : place / part;
    if (missing) return std::nullopt;
  }
  place = place.lexically_normal();
  for (const fs::path& other : {tree.root, project, fs::path("/proc"), fs::path("/dev")}) {
    if (relative_inside(place, other)) return std::nullopt;
  }
  return place;
}

std::set<fs::path> files_read(const shim::TreeLayout& tree, const fs::path& project,
                              const std::vector<CommandRecord>& commands) {
  std::set<std::string> spelled;
  std::set<std::string> missing;
  shim::for_each_reads(tree.reads(), [&](const shim::Reads& reads) {
    for (const std::string& file : shim::parse_depfile(reads.depfile))
      spelled.insert(fs::path(reads.directory) / file);
    for (const std::string& path : reads.missing) missing.insert(fs::path(reads.directory) / path);
  });
  for (const CommandRecord& command : commands) {
    if (!command.source.empty()) spelled.insert(fs::path(command.directory) / command.source);
  }
  for (const std::string& file : configure_inputs(tree.build())) spelled.insert(tree.build() / file);
  std::set<fs::path> real;
  for (const std::string& name : spelled) {
    const fs::path file = name;
    // The last link is kept, so that pointing it elsewhere counts as a change.
    std::error_code gone;
    const fs::path directory = fs::canonical(file.parent_path(), gone);
    if (!gone) real.insert(directory / file.filename());
    if (const auto outside = outside_of(file, tree, project)) real.insert(*outside);
  }
  for (const std::string& name : missing) {
    std::optional<fs::path> outside = outside_of(name, tree, project);
    if (!outside) continue;
    // One missing folder stands for all that is not in it.
    std::error_code unreadable;
    while (outside->has_relative_path() && !fs::exists(outside->parent_path(), unreadable))
      outside = outside->parent_path();
    real.insert(*outside);
  }
  return real;
}

Strings notes_on(const std::vector<CommandRecord>& commands) {
  std::set<std::string> dropped;
  std::size_t compiles = 0;
  std::size_t defaulted = 0;
  std::size_t unoptimized = 0;
  for (const CommandRecord& command : commands) {
    dropped.insert(command.dropped.begin(), command.dropped.end());
    if (command.kind != CommandKind::Compile || command.treatment == shim::Treatment::Plain) continue;
    ++compiles;
    defaulted += command.level_defaulted ? 1 : 0;
    unoptimized += shim::link_level(command.level) == 0 ? 1 : 0;
  }
  for (const char* same_as_ours : {"-flto=thin", "-fuse-ld=lld"}) dropped.erase(same_as_ours);
  Strings notes;
  if (!dropped.empty()) {
    notes.push_back("pgoloop's flags replaced the project's own " +
                    join({dropped.begin(), dropped.end()}, ", "));
  }
  if (defaulted > 0)
    notes.push_back(fmt::format("{} had no -O flag and got -O2", counted(defaulted, "compile")));
  if (unoptimized > 0) {
    notes.push_back(
        fmt::format("{} of {} were not optimized (-O0), so a profile cannot help them; choose a "
                    "release build type",
                    unoptimized, counted(compiles, "compile")));
  }
  return notes;
}

}  // namespace

BuildResult gather_evidence(const BuildRequest& request, const fs::path& build_directory,
                            fs::file_time_type started) {
  BuildResult result{.commands = shim::read_commands(request.tree.commands())};
  require_work(request, result.commands);
  result.reads = files_read(request.tree, request.project, result.commands);
  write_file(request.tree.reads(), "");

  result.outputs = find_outputs(build_directory, result.commands, request.settings.outputs, started);
  result.notes = notes_on(result.commands);
  append(result.notes, reference::notes_on_treatments(request.tree, result.commands));
  if (fs::exists(request.tree.unobserved_mark()))
    result.notes.emplace_back(
        "this clang is linked statically, so pgoloop cannot see what it reads, and caches nothing");
  return result;
}

std::optional<std::string> command_that_bypasses_the_shim(const shim::TreeLayout& tree) {
  for (const PlannedCompile& compile : planned_compiles(tree.build())) {
    if (!matches_any({"*.[cC]", "*.cc", "*.cpp", "*.cxx"}, compile.file)) continue;
    const bool has_shims_path = contains(compile.command, tree.root.filename().string() + "/bin/") ||
                                contains(compile.command, tree.root.filename().string() + "/tools/");
    // A bare name is found on PATH, where the shim comes first.
    const bool has_bare_name =
        !matches("^(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+) ", compile.command).empty();
    if (!has_shims_path && !has_bare_name) return compile.command;
  }
  return std::nullopt;
}

}  // namespace pgoloop::buildsys
