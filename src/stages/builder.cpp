// What every build does, whichever flags it has.
#include "pgoloop/stages/build.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "build_helpers.hpp"
#include "build_progress.hpp"
#include "pgoloop/actions/cache_folder.hpp"
#include "pgoloop/buildsys/seal.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/engine/reasons.hpp"
#include "pgoloop/profile/staleness.hpp"

namespace pgoloop::stages {
namespace {

// The project's files that are only there for training.
std::vector<fs::path> training_data(const engine::ProjectFiles& files) {
  std::vector<fs::path> data;
  for (const fs::path& file : files.data()) {
    if (std::ranges::binary_search(files.tree().files, file) && !source::is_code(file)) data.push_back(file);
  }
  return data;
}

// In a copy of the project, training data that the build did not touch is replaced by links to the
// originals, so that it stays current without a rebuild. That has to wait until the build has ended,
// since a build could write through a link.
void remove_untouched_data(const engine::ProjectFiles& files, const fs::path& copy,
                           const FileAccesses& seen) {
  if (!seen.complete) return;
  for (const fs::path& file : training_data(files)) {
    if (!seen.read.contains(copy / file) && !seen.written.contains(copy / file)) fs::remove(copy / file);
  }
}

void link_missing_data(const engine::ProjectFiles& files, const fs::path& copy) {
  for (const fs::path& file : training_data(files)) {
    std::error_code already_there;
    fs::create_directories((copy / file).parent_path(), already_there);
    fs::create_symlink(files.tree().root / file, copy / file, already_there);
  }
}

// A workload may run a script from the copy, and an edit to that builds nothing.
std::set<fs::path> refresh_files_aside(engine::ProjectFiles& files,
                                       const std::vector<store::Dependency>& dependencies,
                                       const fs::path& copy) {
  std::set<fs::path> refreshed;
  for (const store::Dependency& file : dependencies) {
    if (file.place != store::Place::Copied || !files.is_aside(file.path)) continue;
    const fs::path original = files.tree().root / file.path;
    const fs::path copied = copy / file.path;
    // The build may have removed or replaced it.
    if (!fs::is_regular_file(original) || !fs::is_regular_file(fs::symlink_status(copied))) continue;
    if (hash_file(copied) == files.hash(original)) continue;
    // With its old time, so that installing does not make anything again.
    const fs::file_time_type time = fs::last_write_time(copied);
    fs::remove(copied);
    fs::copy_file(original, copied);
    fs::last_write_time(copied, time);
    refreshed.insert(copied);
  }
  return refreshed;
}

// Builds share one copy of each large file. It is checked only now, when the original's hash is known anyway.
void check_shared_copies(const Workplace& place, const fs::path& copy, const FileAccesses& seen,
                         engine::ProjectFiles& files) {
  for (const store::Dependency& file : place.traces.dependencies) {
    const fs::path copied = copy / file.path;
    const bool is_shared = file.place != store::Place::System &&
                           fs::is_regular_file(fs::symlink_status(copied)) && fs::hard_link_count(copied) > 1;
    if (!is_shared || !seen.complete || seen.written.contains(copied)) continue;
    if (files.hash(files.tree().root / file.path) != file.hash || !fault_of(copied, file.hash)) continue;
    if (fs::last_write_time(copied) != fs::last_write_time(files.tree().root / file.path)) continue;
    remove_tree(place.store.cache_directory() / "copies");
    throw Damage("the store's copy of " + printable(file.path) + " was damaged",
                 "it has been removed; run the same command again");
  }
}

// "12 compiles (1 parsed, 11 reused), 2 links (1 reused)", or less if the cache gave nothing.
std::string summary_of(const std::vector<shim::CommandRecord>& commands) {
  std::map<shim::Reuse, std::size_t> compiles;
  std::map<shim::Reuse, std::size_t> links;
  for (const shim::CommandRecord& command : commands) {
    if (command.kind == shim::CommandKind::Compile) ++compiles[command.reuse];
    if (command.kind == shim::CommandKind::Link) ++links[command.reuse];
  }
  using enum shim::Reuse;
  std::string summary = counted(compiles[None] + compiles[Part] + compiles[All], "compile");
  if (compiles[All] > 0) {
    summary += fmt::format(" ({} parsed, {} reused)", compiles[None], compiles[All]);
  } else if (compiles[Part] > 0) {
    summary += fmt::format(" ({} parsed)", compiles[None]);
  }
  summary += ", " + counted(links[None] + links[Part] + links[All], "link");
  if (links[All] > 0) summary += fmt::format(" ({} reused)", links[All]);
  return summary;
}

// "12 actions on n1", or "120 actions on 8 nodes". Nothing if all ran here.
std::optional<std::string> summary_of_nodes(const std::vector<shim::CommandRecord>& commands) {
  std::set<std::string> nodes;
  std::size_t actions = 0;
  for (const shim::CommandRecord& command : commands) {
    nodes.insert(command.nodes.begin(), command.nodes.end());
    actions += command.nodes.size();
  }
  if (nodes.empty()) return std::nullopt;
  return counted(actions, "action") + " on " +
         (nodes.size() == 1 ? *nodes.begin() : counted(nodes.size(), "node"));
}

void record_commands(const buildsys::BuildResult& built, Workplace& place) {
  for (const shim::CommandRecord& command : built.commands) {
    place.traces.commands.push_back({.kind = kind_name(command.kind),
                                     .directory = command.directory,
                                     .argv = command.argv,
                                     .output = command.output,
                                     .seconds = command.seconds,
                                     .reused = name_of(command.reuse)});
  }
  Strings summary = {summary_of(built.commands)};
  if (const auto on_nodes = summary_of_nodes(built.commands)) summary.push_back(*on_nodes);
  append(summary, built.traffic);
  place.summarize(join(summary, ", "));
}

// The first of identical copies stands for them all, so that should be the one that was linked.
void lead_with_originals(Build& build, const std::vector<shim::CommandRecord>& commands) {
  std::set<fs::path> linked;
  for (const shim::CommandRecord& command : commands) {
    if (command.is_link()) linked.insert(command.output);
  }
  std::map<Hash, Binary*> first_copies;
  for (Binary& binary : build.binaries) {
    Binary& first = *first_copies.try_emplace(binary.hash, &binary).first->second;
    if (linked.contains(build.file_of(binary)) && !linked.contains(build.file_of(first)))
      std::swap(first, binary);
  }
}

}  // namespace

void Builder::key(Key& key) const {
  // Projects bake their own and their build's paths into programs, so neither may have moved.
  key("the project's path", setup.project());
  key("the store's path", setup.files.store_root());
  key.list("the project's files", setup.files.names());
  key("the toolchain", setup.toolchain.identity);
  key("build.env", setup.host.env);
  key("cache.enabled", setup.host.cache.enabled);
  for (const auto& [variable, value] : buildsys::inherited_build_environment()) key("$" + variable, value);
  key("$CC", buildsys::flags_in_compiler_variable(setup.host, "CC"));
  key("$CXX", buildsys::flags_in_compiler_variable(setup.host, "CXX"));
  // What is ignored shows in the names of the files, and the others are about pgoloop's flags.
  static const std::set<std::string> left_out = {"build.ignore", "build.no_lto", "build.no_profile",
                                                 "build.own_linker", "build.fat_libraries"};
  for (const auto& [setting, value] : config::values_of(setup.plan.build)) {
    if (!left_out.contains(setting)) key(setting, value);
  }
}

Change Builder::what_changed(const Earlier& earlier, const Build& build) const {
  if (!buildsys::Seal::is_sound(tree_of(earlier.store, build))) return "its tree is damaged";
  const Strings files = setup.files.changed(earlier.dependencies(), {});
  return files.empty() ? damage_to(build, setup.files) : engine::changed(files);
}

buildsys::BuildResult Builder::build(Workplace& place, const OptionSet& options,
                                     const buildsys::Guide& guide) const {
  buildsys::HostSettings chosen = setup.host;
  // The optimized build cannot use ccache if it records, and would then have to parse everything again.
  if (!setup.host.ccache && setup.host.cache.enabled && setup.plan.record_inlines) chosen.ccache = false;
  // Bazel has remote caches and execution of its own.
  std::optional<BuildHelpers> helpers;
  if (system.traits().takes_guide) helpers.emplace(setup, place);
  const actions::Helpers for_shims = helpers ? helpers->for_shims() : actions::Helpers();
  if (for_shims.has_cluster()) chosen.jobs = for_shims.local_jobs + for_shims.cluster_cpus;
  const buildsys::BuildSite site{.settings = setup.plan.build,
                                 .host = chosen,
                                 .project = setup.project(),
                                 .tree = {place.directory},
                                 .log = place.log,
                                 .tick = place.tick};
  const auto progress = std::make_shared<BuildProgress>(site.tree, latest_command_count(place.store));
  place.progress = [progress] { return progress->line(); };
  place.log_marks = profile::staleness_marks();
  if (!system.builds_in_copy(site.settings)) setup.files.hash_small_files();
  buildsys::BuildResult built = system.build(
      {site, setup.toolchain, options, place.store.cache_directory(), guide, for_shims}, setup.files.tree());
  if (helpers) built.traffic = helpers->finish();
  return built;
}

Build Builder::conclude(Workplace& place, const buildsys::BuildResult& built,
                        fs::file_time_type started) const {
  const shim::TreeLayout tree{place.directory};
  actions::trim_cache({place.store.cache_directory()}, *setup.host.cache.max_bytes);
  if (const auto shared = shared_cache(setup.host, setup.project()))
    actions::trim_cache_when_due({*shared}, *setup.host.cache.max_bytes);
  fs::path sources = setup.project();
  if (system.builds_in_copy(setup.plan.build)) {
    sources = tree.source();
    remove_untouched_data(setup.files, sources, built.accesses);
    link_missing_data(setup.files, sources);
  }
  place.traces.dependencies = setup.files.build_dependencies(built.accesses, sources, built.reads, started);
  if (sources != setup.project()) check_shared_copies(place, sources, built.accesses, setup.files);
  record_commands(built, place);
  place.note(built.notes);

  Build build{.stage = place.id, .directory = system.build_directory(tree)};
  for (const fs::path& output : built.outputs) build.binaries.push_back(read_binary(build.directory, output));
  lead_with_originals(build, built.commands);
  return build;
}

void Builder::refresh(const engine::Job& job, const Build& build) const {
  if (!job.stages().back().reused) return;
  const shim::TreeLayout tree = tree_of(job.store(), build);
  if (!system.builds_in_copy(setup.plan.build) || job.store().is_read_only() ||
      (job.is_dry() && buildsys::Seal::is_sealed(tree)))
    return;
  link_missing_data(setup.files, tree.source());
  const std::set<fs::path> refreshed =
      refresh_files_aside(setup.files, dependencies_of(job.store(), build.stage), tree.source());
  if (!refreshed.empty()) buildsys::Seal(tree).disown(refreshed);
}

Change damage_to(const Build& build, engine::ProjectFiles& files) {
  for (const Binary& binary : build.binaries) {
    if (files.hash(build.file_of(binary)) != binary.hash)
      return "its output " + binary.path.string() + " is missing or damaged";
  }
  return std::nullopt;
}

}  // namespace pgoloop::stages
