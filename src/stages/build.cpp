#include "pgoloop/stages/build.hpp"

#include <algorithm>

#include "archives.hpp"
#include "guided_build.hpp"
#include "pgoloop/buildsys/install.hpp"
#include "pgoloop/buildsys/seal.hpp"
#include "pgoloop/config/record.hpp"

namespace pgoloop::stages {

namespace {

bool bears_on_flags(const std::string& setting) {
  static const Strings starts = {"lto",
                                 "untrained",
                                 "record_inlines",
                                 "llvm.",
                                 "instrument.",
                                 "inlining.",
                                 "layout.",
                                 "runtime.",
                                 "bolt.enabled",
                                 "sampling.probes",
                                 "sampling.keep_frame_pointers"};
  return std::ranges::any_of(starts, [&](const std::string& start) { return setting.starts_with(start); });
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

// A slip in a pattern would otherwise leave the file as it was, with no word.
Strings notes_on_idle_patterns(const buildsys::BuildSettings& settings, const buildsys::BuildResult& built,
                               const shim::TreeLayout& tree) {
  std::vector<fs::path> sources;
  for (const shim::CommandRecord& command : built.commands) {
    if (!command.source.empty()) sources.emplace_back(unit_of(tree, command));
  }
  Strings notes;
  const auto check = [&](const char* key, const Strings& patterns, const std::vector<fs::path>& files) {
    for (const std::string& pattern : patterns) {
      const auto is_matched = [&](const fs::path& file) { return is_covered_by({pattern}, file); };
      if (std::ranges::none_of(files, is_matched))
        notes.push_back(
            fmt::format("'{}' in [build] {} matches nothing that was built", printable(pattern), key));
    }
  };
  check("no_lto", settings.no_lto, sources);
  check("no_profile", settings.no_profile, sources);
  check("own_linker", settings.own_linker, built.outputs);
  return notes;
}

// An instrumented profile knows a static function by its file, which a build may name at random.
Strings notes_on_renamed_sources(const ProfileUse& use, const buildsys::BuildResult& built) {
  constexpr double least_share = 0.01;
  std::set<std::string> compiled;
  for (const shim::CommandRecord& command : built.commands)
    compiled.insert(fs::path(command.source).filename());
  double all = 0;
  double lost = 0;
  std::set<std::string> files;
  for_each_function(profile::Profile{use.file, use.kind}, [&](const FunctionRecord& function) {
    all += static_cast<double>(function.total);
    const std::size_t end = function.name.rfind(';');
    const std::string file = fs::path(function.name.substr(0, end)).filename();
    if (end == std::string::npos || function.total == 0 || compiled.contains(file)) return;
    lost += static_cast<double>(function.total);
    files.insert(printable(file));
  });
  if (lost <= least_share * all) return {};
  return {
      fmt::format("{} of the counts are lost: they are of static functions in files that have another name "
                  "in this build, or are gone: {}",
                  percent(lost / all), join_first({files.begin(), files.end()}, 3))};
}

}  // namespace

void BuildProject::key(Key& key) const {
  const Plan& plan = builder.setup.plan;
  builder.key(key);
  key.derived("the compiler's flags", options.prelink_flags());
  Strings link_flags = options.postlink_flags();
  append(link_flags, options.program_flags());
  append(link_flags, options.library_flags());
  key.derived("the linker's flags", link_flags);
  key("the guard of the counts", options.guards_counts);
  key.setting("the profile", options.profile ? options.profile->file : "");
  for (const auto& [setting, value] : config::values_of(plan)) {
    if (bears_on_flags(setting)) key.setting(setting, value);
  }
  key("the replay", options.replay.files);
  // A build's remarks are read once, so one with a partial record can stand for no other.
  if (!options.replay.only_refusals_of.empty()) key("the record", options.replay.only_refusals_of);
  key("build.no_lto", plan.build.no_lto);
  key("build.no_profile", plan.build.no_profile);
  key("build.own_linker", plan.build.own_linker);
  key("build.fat_libraries", options.fat_libraries);
  // What the reference shows follows from the files that this build reads too.
  key("verify.enabled", plan.verify.enabled);
  key("whether the reference builds", !reference.failed);
}

Build BuildProject::run(Workplace& place) const {
  const fs::file_time_type started = engine::file_system_now(place.directory);
  const bool is_guided = reference.build && builder.system.traits().takes_guide;
  if (!is_guided && !builder.setup.plan.build.own_linker.empty()) {
    throw bad_input("[build] own_linker needs the reference build, which shows what goes into each output",
                    "turn verify on, and see that the project builds with its own flags");
  }
  if (!is_guided && !builder.setup.plan.build.fat_libraries.empty()) {
    throw bad_input(
        "[build] fat_libraries needs the reference build, which shows what goes into each library",
        R"(turn verify on, or set lto = "fat")");
  }
  // If the project's own flags do not build, its -fno-lto is dropped with its other LTO flags.
  buildsys::BuildResult built = is_guided
                                    ? guided_build(builder, options, *reference.build, place)
                                    : builder.build(place, options, {.honours_no_lto = !reference.failed});
  keep_named_objects(options, place);
  if (is_guided && options.profile && !is_sampled(options.profile->kind))
    place.note(notes_on_renamed_sources(*options.profile, built));
  place.note(notes_on_idle_patterns(builder.setup.plan.build, built, {place.directory}));
  const bool is_shipped = purpose == StageKind::Optimize;
  const bool built_in_copy = builder.system.builds_in_copy(builder.setup.plan.build);
  const source::SourceTree& project = builder.setup.files.tree();
  // An edit to a file that is only installed makes a new generation too.
  if (is_shipped && !built_in_copy && builder.system.traits().takes_guide)
    built.reads.merge(buildsys::installed_sources({place.directory}, project));
  Build build = builder.conclude(place, built, started);
  if (!reference.build) build.linked_archives = linked_archives(builder, place);
  if (is_shipped) buildsys::Seal::make({place.directory}, project, built_in_copy);
  return build;
}

Build build_project(engine::Job& job, const BuildProject& stage) {
  Build build = job.run(stage);
  stage.builder.refresh(job, build);
  return build;
}

}  // namespace pgoloop::stages
