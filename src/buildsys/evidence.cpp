#include "evidence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "patterns.hpp"
#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/toolchain/binary.hpp"

namespace pgoloop::buildsys {
namespace {

using shim::CommandKind;
using shim::CommandRecord;
using source::matches_any;

struct Output {
  fs::path path;  // from the build directory
  BinaryKind kind = BinaryKind::Executable;
};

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
  if (!any(CommandKind::Link)) {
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

// Builds copy, move and strip what they link, so outputs are found by build id, not by path.
std::vector<Output> find_outputs(const fs::path& directory, const std::vector<CommandRecord>& commands,
                                 fs::file_time_type started) {
  std::set<std::string> linked;
  bool some_moved = false;
  for (const CommandRecord& command : commands) {
    if (command.kind != CommandKind::Link) continue;
    if (const auto info = inspect_binary(command.output)) linked.insert(info->build_id);
    some_moved |= !fs::exists(command.output);
  }
  std::vector<Output> outputs;
  fs::recursive_directory_iterator entry(directory, fs::directory_options::skip_permission_denied);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    if (matches_any({"CMakeFiles", "meson-private"}, entry->path())) entry.disable_recursion_pending();
    if (entry->is_symlink() || !entry->is_regular_file() || entry->last_write_time() < started) continue;
    const auto info = inspect_binary(entry->path());
    if (!info || !(some_moved || linked.contains(info->build_id))) continue;
    outputs.push_back({entry->path().lexically_relative(directory), info->kind});
  }
  const auto order = [](const Output& output) {
    return std::tuple(output.kind, std::distance(output.path.begin(), output.path.end()), output.path);
  };
  std::ranges::sort(outputs, {}, order);
  return outputs;
}

void select_outputs(std::vector<Output>& outputs, const Strings& patterns, const fs::path& directory) {
  Strings built;
  for (const Output& output : outputs) built.push_back(output.path);
  if (built.empty()) {
    throw refusal("the build left no executable or shared library in " + display_path(directory),
                  "if it writes them into its sources, set command under [build], which builds in a copy of "
                  "the project");
  }
  std::set<fs::path> chosen;
  for (const std::string& pattern : patterns) {
    std::error_code missing;
    const fs::path linked_to = fs::canonical(directory / pattern, missing).lexically_relative(directory);
    bool matched = false;
    for (const Output& output : outputs) {
      if (output.path != linked_to && !matches_any({pattern}, output.path)) continue;
      chosen.insert(output.path);
      matched = true;
    }
    if (!matched) {
      throw refusal(fmt::format("the build made nothing that matches '{}' in [build] outputs", pattern),
                    suggest(pattern, built));
    }
  }
  std::erase_if(outputs,
                [&](const Output& output) { return !patterns.empty() && !chosen.contains(output.path); });
}

Strings notes_on(const std::vector<CommandRecord>& commands) {
  std::set<std::string> dropped;
  std::size_t compiles = 0;
  std::size_t defaulted = 0;
  std::size_t unoptimized = 0;
  for (const CommandRecord& command : commands) {
    dropped.insert(command.dropped.begin(), command.dropped.end());
    if (command.kind != CommandKind::Compile) continue;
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

  std::vector<Output> outputs = find_outputs(build_directory, result.commands, started);
  select_outputs(outputs, request.settings.outputs, build_directory);
  for (const Output& output : outputs) result.outputs.push_back(output.path);
  result.notes = notes_on(result.commands);
  if (fs::exists(request.tree.unobserved_mark()))
    result.notes.emplace_back(
        "this clang is linked statically, so pgoloop cannot see what it reads, and caches nothing");
  return result;
}

std::optional<std::string> command_that_bypasses_the_shim(const shim::TreeLayout& tree) {
  for (const PlannedCompile& compile : planned_compiles(tree.build())) {
    if (!matches_any({"*.[cC]", "*.cc", "*.cpp", "*.cxx"}, compile.file)) continue;
    const bool has_shims_path = contains(compile.command, tree.root.filename().string() + "/bin/");
    // A bare name is found on PATH, where the shim comes first.
    const bool has_bare_name =
        !matches("^(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+) ", compile.command).empty();
    if (!has_shims_path && !has_bare_name) return compile.command;
  }
  return std::nullopt;
}

}  // namespace pgoloop::buildsys
