#include "pgoloop/stages/workload.hpp"

#include <fmt/core.h>

#include <unistd.h>
#include "pgoloop/collect/own_writes.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/engine/reasons.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop::stages {
namespace {

std::vector<fs::path> directories_to_watch(const Setup& setup, const Build& build) {
  std::vector<fs::path> directories = setup.files.tree().directories_under(setup.project());
  const source::SourceTree built = source::scan_tree(build.directory, {}, {"CMakeFiles"});
  for (const fs::path& directory : built.directories_under(build.directory)) directories.push_back(directory);
  return directories;
}

}  // namespace

std::string WorkloadOnBuild::stage_name(const std::string& kind) const {
  return stage_name_for(setup.plan, workload, kind);
}

void WorkloadOnBuild::key(Key& key) const {
  // The weight matters only to the merge, and the inputs only by their content.
  static const std::set<std::string> no_bearing = {"train.name", "train.weight", "train.inputs",
                                                   "train.ready_timeout", "train.stop_timeout"};
  key("the toolchain", setup.toolchain.identity);
  key("the binaries", build.binaries);
  for (const auto& [setting, value] : config::values_of(workload)) {
    if (!no_bearing.contains(setting)) key(setting, value);
  }
  for (const fs::path& input : declared_inputs(workload, setup.project()))
    key("the input " + input.string(), setup.files.hash(setup.project() / input));
}

Change WorkloadOnBuild::what_changed(const Earlier& earlier) const {
  if (setup.retrain && !earlier.is_of_this_job) return "--retrain was given";
  const Strings files = setup.files.changed(earlier.dependencies(), build.directory);
  return files.empty() ? Change() : engine::changed(files);
}

std::set<fs::path> WorkloadOnBuild::run(Workplace& place, const collect::Collector& collector) const {
  place.traces.commands = {
      {.kind = "workload", .directory = setup.project(), .argv = shell_command(workload.command)}};
  const fs::file_time_type start = engine::file_system_now(place.directory);
  AccessWatch watch(directories_to_watch(setup, build));
  const collect::OwnWrites own_writes(setup.project());
  collect::WorkloadRun run;
  try {
    run = run_workload(workload,
                       {setup.project(), build.directory, place.log, place.tick, own_writes.environment()},
                       collector);
  } catch (const Error& error) {
    if (error.status() != ExitStatus::Failed) throw;
    // The files that it left are recorded as its own, or they would cause a rebuild.
    setup.files.workload_dependencies(watch.finish(), own_writes.files(), build.directory, start);
    const std::size_t first_part = std::min(error.hint().find("; the whole log"), error.hint().size());
    throw failure(error.what(), std::string(error.hint()).insert(first_part, file_macro_advice(setup)));
  }
  const FileAccesses seen = watch.finish();
  place.traces.dependencies =
      setup.files.workload_dependencies(seen, own_writes.files(), build.directory, start);
  place.note(run.notes);
  if (run.read_standard_input) place.forbid_reuse();

  std::set<fs::path> started;
  for (const Binary& binary : build.binaries) {
    if (seen.read.contains(build.file_of(binary))) started.insert(binary.path);
  }
  return started;
}

std::string file_macro_advice(const Setup& setup) {
  if (setup.plan.build.file_macro == buildsys::FileMacro::Absolute) return "";
  for (const fs::path& file : setup.files.tree().files) {
    const fs::path whole = setup.project() / file;
    if (!source::is_code(file) || ::access(whole.c_str(), R_OK) != 0 || !file_contains(whole, "__FILE__"))
      continue;
    return fmt::format(
        R"(; if it finds a file by __FILE__, which {} has, set file_macro = "absolute" under [build])",
        printable(file.string()));
  }
  return "";
}

Error WorkloadOnBuild::ran_nothing(const fs::path& log) const {
  return refusal(fmt::format("the workload ran none of the programs that were built: {}\n{}",
                             workload.command, log_excerpt(log)),
                 fmt::format("run them from \"$PGOLOOP_BUILD\", as in --train '\"$PGOLOOP_BUILD/{}\" ARGS', "
                             "where the single quotes keep your own shell from expanding it",
                             build.binaries.front().path.string()));
}

}  // namespace pgoloop::stages
