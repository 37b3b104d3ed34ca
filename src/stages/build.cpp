#include "pgoloop/stages/build.hpp"

#include <algorithm>

#include "pgoloop/config/record.hpp"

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

// The profile, and the files that LLVM options name, must last as long as the build does.
void keep_named_objects(const OptionSet& options, Workplace& place) {
  std::vector<fs::path> named;
  if (options.profile) named.push_back(options.profile->file);
  for (const LlvmOption& option : options.llvm) named.emplace_back(option.value.value_or(""));
  for (const fs::path& file : named) {
    const Hash hash{file.filename()};
    if (file == place.store.object_path(hash)) place.keep(hash);
  }
}

void record_commands(const std::vector<shim::CommandRecord>& commands, Workplace& place) {
  for (const shim::CommandRecord& command : commands) {
    place.traces.commands.push_back({.kind = kind_name(command.kind),
                                     .directory = command.directory,
                                     .argv = command.argv,
                                     .output = command.output,
                                     .seconds = command.seconds});
  }
  const auto compiles = std::ranges::count(commands, shim::CommandKind::Compile, &shim::CommandRecord::kind);
  const auto links = std::ranges::count(commands, shim::CommandKind::Link, &shim::CommandRecord::kind);
  place.summarize(counted(compiles, "compile") + ", " + counted(links, "link"));
}

}  // namespace

void BuildProject::key(Key& key) const {
  // Projects bake their own and their build's paths into programs, so neither may have moved.
  key("the project's path", setup.project());
  key("the store's path", setup.files.store_root());
  key("the names of the project's files", setup.files.names());
  key("the toolchain", setup.toolchain.identity);
  key("the compiler's flags", options.prelink_flags());
  key("the linker's flags", options.postlink_flags());
  key("the replay", options.replay.files);
  key("build.env", host.env);
  key("the environment", buildsys::inherited_build_environment());
  for (const auto& [setting, value] : config::values_of(setup.plan.build)) {
    // What is ignored shows in the names of the files.
    if (setting != "build.ignore") key(setting, value);
  }
}

bool BuildProject::still_valid(const Earlier& earlier, const Build& build) const {
  return setup.files.unchanged(earlier.dependencies(), {}) && is_intact(build, setup.files);
}

Build BuildProject::run(Workplace& place) const {
  const buildsys::BuildSite site{.settings = setup.plan.build,
                                 .host = host,
                                 .project = setup.project(),
                                 .tree = {place.directory},
                                 .log = place.log,
                                 .tick = place.tick};
  const fs::file_time_type started = engine::file_system_now(place.directory);
  const buildsys::BuildResult built =
      system.build({site, setup.toolchain, options, place.store.cache_directory()}, setup.files.tree());

  fs::path sources = setup.project();
  if (system.builds_in_copy(site.settings)) {
    sources = site.tree.source();
    remove_untouched_data(setup.files, sources, built.accesses);
    link_missing_data(setup.files, sources);
  }
  place.traces.dependencies = setup.files.build_dependencies(built.accesses, sources, built.reads, started);
  keep_named_objects(options, place);
  record_commands(built.commands, place);
  place.note(built.notes);

  Build build{.stage = place.id, .directory = system.build_directory(site.tree)};
  for (const fs::path& output : built.outputs) build.binaries.push_back(read_binary(build.directory, output));
  return build;
}

Build build_project(engine::Job& job, const BuildProject& stage) {
  Build build = job.run(stage);
  if (stage.system.builds_in_copy(stage.setup.plan.build))
    link_missing_data(stage.setup.files, tree_of(job.store(), build).source());
  return build;
}

bool is_intact(const Build& build, engine::ProjectFiles& files) {
  return std::ranges::all_of(
      build.binaries, [&](const Binary& binary) { return files.hash(build.file_of(binary)) == binary.hash; });
}

}  // namespace pgoloop::stages
