#include "bazel_workspace.hpp"

#include <fmt/core.h>

#include "bazel_actions.hpp"
#include "patterns.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::buildsys {
namespace {

const std::string own_package = "pgoloop_inputs";
constexpr std::string_view sample_flag = "-fauto-profile=";

std::optional<std::string> ask_for_place_of_samples(const FragmentRequest& request) {
  const TemporaryDirectory scratch;
  BazelCall call = call_for(request.settings, {}, request.project, request.toolchain);
  call.log = scratch.path() / "log";
  BazelPlaces places;
  OwnPackage(scratch.path()).add_profile(request.options, call.workspace, places);
  call.flags = workspace_flags(request.settings, request.project, scratch.path(), request.toolchain);
  append(call.flags, bazel_flags(request.options, places));
  const BazelServer server(call, {});
  for (const BazelAction& action : needed_actions(server.actions(call), server.wanted_files(call))) {
    if (const auto file = action.value_of(sample_flag)) return fs::path(*file).parent_path();
  }
  return std::nullopt;
}

// As for the project itself, any file may matter, and a new one may be globbed.
void add_local_repository(const fs::path& root, const fs::path& output_base, std::set<fs::path>& inputs) {
  const source::SourceTree tree = source::scan_tree(root, {}, ignored_files({}, root));
  inputs.insert(root);
  for (const fs::path& folder : tree.directories_under(root)) inputs.insert(folder);
  for (const fs::path& file : tree.files) {
    if (!source::is_incidental(file)) inputs.insert(root / file);
  }
  for (const fs::path& link : tree.links) {
    // Bazel's own links lead to what it has built.
    if (source::is_incidental(link) || link.string().starts_with("bazel-")) continue;
    inputs.insert(root / link);
    std::error_code dangling;
    const fs::path target = fs::canonical(root / link, dangling);
    const bool is_new = !inputs.contains(target) && !relative_inside(root, target);
    if (is_new && fs::is_directory(target, dangling) && !relative_inside(target, output_base))
      add_local_repository(target, output_base, inputs);
  }
}

// One whose BUILD file is the project's has links to what is in its folder. That may be all of /usr, so
// only the files that were compiled count, and the top folder's names.
void add_wrapped_folder(const fs::path& repository, const fs::path& output_base, std::set<fs::path>& inputs) {
  for (const fs::directory_entry& entry : fs::directory_iterator(repository)) {
    std::error_code dangling;
    const fs::path target = fs::canonical(entry, dangling);
    if (!entry.is_symlink() || dangling || relative_inside(target, output_base)) continue;
    if (!target.filename().empty() && target.filename() == entry.path().filename())
      inputs.insert(target.parent_path());
    inputs.insert(target);
  }
}

}  // namespace

OwnPackage::OwnPackage(const fs::path& root) : directory_(root / own_package) {
  remove_tree(directory_);
  fs::create_directories(directory_);
}

void OwnPackage::add_profile(const OptionSet& options, const fs::path& workspace, BazelPlaces& places) const {
  const auto& profile = options.profile;
  places.package = "//" + own_package;
  places.name = profile ? profile->file.filename() : "";
  write_file(directory_ / "BUILD",
             bazel_package_text(places.name, profile ? std::optional(profile->kind) : std::nullopt,
                                module_text(workspace)));
  if (profile) fs::copy_file(profile->file, directory_ / bazel_profile_name(places.name, profile->kind));
}

// Without the shim, all units share one file, and the early inliner shares the main one's.
Strings OwnPackage::add_replay_files(ReplayFiles& replay) const {
  Strings labels;
  for (const std::string phase : {"prelink", "postlink"}) {
    for (const std::string inliner : {"loader", "cgscc"}) {
      const bool is_early = replay.early && phase == "prelink" && inliner == "cgscc";
      const std::string shared = shim::replay_file_name(phase, is_early ? "early" : inliner, "");
      if (!replay.files.contains(shared)) continue;
      std::string text;
      for (const auto& [name, lines] : replay.files) text += name.starts_with(shared + "-") ? lines : "";
      text += replay.files.at(shared);
      const std::string file = hash_bytes(text).hex + ".replay";
      write_file(directory_ / file, text);
      labels.push_back(fmt::format("//{}:{}", own_package, file));
      Strings& options = phase == "prelink" ? replay.prelink_options : replay.postlink_options;
      const char* pass = inliner == "loader" ? "sample-profile" : "cgscc";
      options.push_back(fmt::format("-{}-inline-replay={}/{}", pass, own_package, file));
    }
  }
  return labels;
}

std::string module_text(const fs::path& workspace) {
  constexpr std::size_t max_bytes = 16 << 20;
  const std::string text = read_head(workspace / "MODULE.bazel", max_bytes);
  std::string included;
  for (const std::string& label : matches(R"re(include\([[:space:]]*["']//([^"']+)["'])re", text))
    included += '\n' + read_head(workspace / ("./" + replace_all(label, ":", "/")), max_bytes);
  return text + included;
}

BazelCall call_for(const BuildSettings& settings, const HostSettings& host, const fs::path& project,
                   const Toolchain& toolchain) {
  BazelCall call{.program = {find_program("bazel") ? "bazel" : "bazelisk"},
                 .workspace = project / settings.source,
                 .environment = {host.env.begin(), host.env.end()},
                 .targets = settings.targets.empty() ? Strings{"//..."} : settings.targets};
  append(call.program, settings.startup_args);
  call.environment.try_emplace("CC", toolchain.tools_directory / "clang");
  call.environment["PATH"] = toolchain.tools_directory.string() + ":" + variable_for_build(host, "PATH");
  return call;
}

Strings workspace_flags(const BuildSettings& settings, const fs::path& project, const fs::path& packages,
                        const Toolchain& toolchain) {
  Strings flags = {"--compilation_mode=opt", "--package_path=%workspace%:" + packages.string(),
                   "--experimental_convenience_symlinks=ignore", "--remote_download_outputs=all",
                   // Or a hit in a remote cache would not show which headers were read.
                   "--noexperimental_inmemory_dotd_files",
                   // Or Bazel would keep one that it had detected for another clang.
                   "--repo_env=BAZEL_LLVM_PROFDATA=" + toolchain.tool("llvm-profdata").string(),
                   "--announce_rc"};
  if (!fs::exists(project / settings.source / "MODULE.bazel.lock")) flags.emplace_back("--lockfile_mode=off");
  append(flags, settings.args);
  append(flags, settings.build_args);
  return flags;
}

std::optional<std::string> place_of_bazel_s_samples(const FragmentRequest& request) {
  for (const Strings& argv : request.commands) {
    for (const std::string& word : argv) {
      if (word.starts_with(sample_flag)) return fs::path(word.substr(sample_flag.size())).parent_path();
    }
  }
  try {
    return ask_for_place_of_samples(request);
  } catch (const Error& error) {
    if (error.status() >= ExitStatus::Interrupted) throw;
    return std::nullopt;
  }
}

std::set<fs::path> outside_inputs(const BazelCall& call, const fs::path& output_base) {
  std::set<fs::path> inputs = {"/etc/bazel.bazelrc", fs::path(environment_value("HOME")) / ".bazelrc"};
  if (const auto program = find_program(call.program.front())) inputs.insert(*program);
  for_each_line(call.log, [&](std::string_view line) {
    if (!contains(line, "Reading rc options")) return;
    for (const std::string& file : matches("' from (/.*):$", without_colours(line))) inputs.insert(file);
  });
  std::error_code none;
  for (const fs::directory_entry& repository : fs::directory_iterator(output_base / "external", none)) {
    const std::string name = repository.path().filename();
    // These are parts of Bazel, or what it has detected of this machine.
    if (!repository.is_directory(none) || name == "bazel_tools" || contains(name, "local_config_") ||
        contains(name, "local_jdk"))
      continue;
    const fs::path root = fs::canonical(repository);
    // Bazel 9 keeps downloaded ones in a cache of its own, where they never change.
    if (contains(root.string(), "/cache/repos/v1/contents/")) continue;
    if (repository.is_symlink()) {
      add_local_repository(root, fs::canonical(output_base), inputs);
    } else {
      add_wrapped_folder(root, fs::canonical(output_base), inputs);
    }
  }
  return inputs;
}

}  // namespace pgoloop::buildsys
