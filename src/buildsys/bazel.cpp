// Bazel builds through its own FDO flags, in its own sandbox, with no shim.
#include <fmt/core.h>

#include <algorithm>

#include "bazel_results.hpp"
#include "bazel_workspace.hpp"
#include "evidence.hpp"
#include "fragments.hpp"
#include "made_files.hpp"
#include "patterns.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/toolchain/bazel_flags.hpp"

namespace pgoloop::buildsys {
namespace {

BazelCall call_in_store(const BuildRequest& request) {
  BazelCall call = call_for(request.settings, request.host, request.project, request.toolchain);
  call.program.insert(call.program.begin() + 1, "--output_base=" + (request.cache / "bazel").string());
  call.log = request.log;
  call.tick = request.tick;
  return call;
}

Strings flags_for(const BuildRequest& request, const OptionSet& options, const BazelPlaces& places) {
  Strings flags =
      workspace_flags(request.settings, request.project, request.cache / "bazel-inputs", request.toolchain);
  if (request.host.jobs) flags.insert(flags.begin(), fmt::format("--jobs={}", *request.host.jobs));
  const bool is_reference = request.guide.reach == shim::Reach::None;
  append(flags, is_reference ? Strings{"--compilation_mode=opt"} : bazel_flags(options, places));
  // Bazel has no flag that adds an input to every compile, so these must see the execution root.
  if (!options.replay.files.empty())
    append(flags, {"--strategy=CppCompile=local", "--strategy=CcLtoBackendCompile=local"});
  return flags;
}

void require_clang(const BuildRequest& request, const BazelAction& compile, const fs::path& workspace) {
  const std::string& program = compile.argv.front();
  const fs::path compiler =
      (program.starts_with("external/") ? request.cache / "bazel" : workspace) / program;
  const std::string version = capture({.argv = {compiler, "--version"}, .directory = workspace}).output;
  const Strings major = matches("clang version ([0-9]+)", version);
  if (major.empty()) {
    throw bad_input(fmt::format("the workspace compiles with {}, which is not a clang: {}", program,
                                version.substr(0, version.find('\n'))),
                    "choose a clang toolchain, with args = [\"--config=NAME\"] or [\"--repo_env=CC=clang\"] "
                    "under [build]");
  }
  if (major.front() != std::to_string(request.toolchain.major)) {
    // A compiler that Bazel has fetched is in the store, where it does not last.
    const bool is_fetched = relative_inside(compiler, request.cache).has_value();
    throw bad_input(fmt::format("the workspace compiles with clang {}, but pgoloop's tools are of {}",
                                major.front(), request.toolchain.version),
                    is_fetched ? "install clang, lld and llvm " + major.front() +
                                     " outside Bazel too, and set clang under [toolchain] to that"
                               : "set clang under [toolchain] to " + compiler.string());
  }
}

// True if the flags have to be written again.
bool learn_places(const BazelAction& compile, BazelPlaces& places) {
  const BazelPlaces before = places;
  if (const auto staged = compile.value_of("-fauto-profile="))
    places.staged_in = fs::path(*staged).parent_path();
  places.has_debug_info = !matches("( -g([23]|gdb[23]?|dwarf[-0-9]*)? )", join(compile.argv, " ")).empty();
  return places.staged_in != before.staged_in || places.has_debug_info != before.has_debug_info;
}

Strings notes_on_cache(const fs::path& log) {
  Strings notes;
  for_each_line(log, [&](std::string_view line) {
    if (line.starts_with("WARNING: Remote Cache") && notes.empty())
      notes.push_back("Bazel built without its remote cache: " + printable(line));
  });
  return notes;
}

// Splits "bazel [STARTUP] build [FLAGS] [--] TARGETS".
BazelCall parse_build_command(const Strings& argv) {
  const auto verb = std::ranges::find(argv, "build");
  BazelCall call{.program = {argv.begin(), verb}, .workspace = fs::current_path()};
  bool after_dashes = false;
  for (auto word = verb + 1; word != argv.end(); ++word) {
    if (*word == "--") {
      after_dashes = true;
      continue;
    }
    const std::string& before = *(word - 1);
    const bool is_label = word->starts_with("//") || word->starts_with(':');
    const bool is_value_of_flag = before.starts_with('-') && !contains(before, "=") && !is_label;
    const bool is_flag = !after_dashes && (word->starts_with('-') || is_value_of_flag);
    (is_flag ? call.flags : call.targets).push_back(*word);
  }
  return call;
}

class Bazel : public BuildSystem {
 public:
  Bazel()
      : BuildSystem({.name = "bazel",
                     .marker_files = {"WORKSPACE", "WORKSPACE.bazel", "REPO.bazel", "MODULE.bazel"},
                     .programs = {"bazel", "bazelisk"},
                     .takes_prepare = false,
                     .takes_startup_args = true,
                     .takes_guide = false,
                     .fragment = bazel_fragment}) {}

  BuildResult build(const BuildRequest& request, const source::SourceTree&) override;
  std::optional<std::vector<shim::CommandRecord>> observe(const Strings& argv) const override;

 private:
  // It takes seconds to start, so the builds of one job share it.
  std::optional<BazelServer> server_;
  BazelPlaces places_;
};

BuildResult Bazel::build(const BuildRequest& request, const source::SourceTree&) {
  const shim::TreeLayout& tree = request.tree;
  if (request.options.lto == Lto::Fat)
    throw bad_input("Bazel has no fat LTO objects", R"(set lto = "thin" or "none")");
  for (const fs::path& directory : {tree.source(), tree.build(), tree.scratch(), tree.remarks()})
    fs::create_directory(directory);
  BazelCall call = call_in_store(request);
  if (!server_) {
    FileLock turn = FileLock::acquire(request.cache / "bazel.lock", LockMode::Exclusive, {});
    fs::create_directories(request.cache / "bazel-inputs");
    call.flags = flags_for(request, {}, {});
    server_.emplace(call, std::move(turn));
  }
  const BazelServer& server = *server_;
  OptionSet options = request.options;
  const OwnPackage package(request.cache / "bazel-inputs");
  package.add_profile(options, call.workspace, places_);
  const Strings replay_labels = package.add_replay_files(options.replay);

  call.flags = flags_for(request, options, places_);
  const Strings wanted = server.wanted_files(call);
  std::vector<BazelAction> actions = needed_actions(server.actions(call), wanted);
  const auto compile = std::ranges::find_if(actions, &BazelAction::is_compile);
  if (compile == actions.end())
    throw bad_input("these Bazel targets compile no C or C++: " + join(call.targets, " "),
                    "name a cc_binary in targets under [build]");
  require_clang(request, *compile, call.workspace);
  if (learn_places(*compile, places_)) {
    call.flags = flags_for(request, options, places_);
    actions = needed_actions(server.actions(call), wanted);
  }
  append(call.targets, replay_labels);
  const fs::file_time_type started = fs::last_write_time(tree.build());
  server.build(call, {});

  Strings notes = keep_results(request, server.execution_root(), actions, wanted);
  BuildResult result = gather_evidence(request, tree.build(), started);
  write_inventory(tree, {tree.build()}, {}, started);
  // The server remembers files without reading them again, so any of them may have been used.
  result.accesses.complete = false;
  append(result.notes, notes);
  append(result.notes, notes_on_cache(request.log));
  result.reads.merge(outside_inputs(call, request.cache / "bazel"));
  return result;
}

std::optional<std::vector<shim::CommandRecord>> Bazel::observe(const Strings& argv) const {
  const bool is_bazel = fs::path(argv.front()).filename().string().starts_with("bazel");
  if (!is_bazel || std::ranges::count(argv, "build") == 0) return std::nullopt;
  const TemporaryDirectory scratch;
  BazelCall call = parse_build_command(argv);
  call.log = scratch.path() / "log";
  try {
    const BazelServer server(call, {});
    server.build(call, {"--remote_download_outputs=all"});
    std::vector<shim::CommandRecord> records;
    for (const BazelAction& action : needed_actions(server.actions(call), server.wanted_files(call))) {
      if (auto record = record_of(action, server.execution_root())) records.push_back(std::move(*record));
    }
    return records;
  } catch (const Error& error) {
    throw Error(error.status(), error.what(), "fix the build and audit again");
  }
}

}  // namespace

std::unique_ptr<BuildSystem> bazel_system() {
  return std::make_unique<Bazel>();
}

}  // namespace pgoloop::buildsys
