#include "pgoloop/stages/workload.hpp"

#include <fmt/core.h>

#include <unistd.h>
#include "pgoloop/buildsys/install.hpp"
#include "pgoloop/collect/own_writes.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/engine/reasons.hpp"
#include "pgoloop/stages/deployment.hpp"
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
  if (workload.install) key("build.install", setup.host.install);
  for (const fs::path& input : declared_inputs(workload, setup.project()))
    key("the input " + input.string(), setup.files.hash(setup.project() / input));
}

Change WorkloadOnBuild::what_changed(const Earlier& earlier) const {
  if (setup.retrain && !earlier.is_of_this_job) return "--retrain was given";
  const Strings files = setup.files.changed(earlier.dependencies(), build.directory);
  return files.empty() ? Change() : engine::changed(files);
}

store::CommandRow WorkloadOnBuild::command_row() const {
  return {.kind = "workload", .directory = setup.project(), .argv = shell_command(workload.command)};
}

std::set<fs::path> WorkloadOnBuild::run(Workplace& place, collect::Collector& collector) const {
  place.traces.commands = {command_row()};
  const fs::file_time_type start = engine::file_system_now(place.directory);
  // The install step is watched too, since the workload may read what that copies from the project.
  AccessWatch watch(directories_to_watch(setup, build));
  if (const auto warning = buildsys::unconfined_install_warning(); warning && workload.install)
    place.note(*warning);
  const Deployment deployment(site_of(setup, build, place), build, workload);
  AccessWatch outputs(deployment.folders());
  const collect::OwnWrites own_writes(setup.project(), deployment.account());
  collect::WorkloadPlace where = deployment.place();
  where.environment.merge(own_writes.environment());
  where.advice = [&] { return deployment.place().advice() + file_macro_advice(setup); };

  // After a failure too, or the files that it left would cause a rebuild.
  const auto record_files = [&] {
    place.traces.dependencies =
        setup.files.workload_dependencies(watch.finish(), own_writes.files(), build.directory, start);
  };
  collect::WorkloadRun run;
  try {
    run = run_workload(workload, where, collector);
  } catch (const Error& error) {
    if (error.status() == ExitStatus::Failed) record_files();
    throw;
  }
  std::set<fs::path> opened = deployment.opened(outputs.finish());
  record_files();
  place.note(run.notes);
  if (run.read_standard_input) place.forbid_reuse();
  return opened;
}

std::set<fs::path> WorkloadOnBuild::run(Workplace& place) const {
  collect::Collector nothing;
  return run(place, nothing);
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

Error WorkloadOnBuild::did_not_run(const Strings& patterns, const fs::path& log) const {
  constexpr std::size_t max_named = 5;
  return refusal(fmt::format("workload {} gave no counts for {}, which its programs name\n{}", workload.name,
                             printable(join_first(patterns, max_named)), log_excerpt(log)),
                 fmt::format(R"(have it run that from "${}"; what setup and warmup run is not counted)",
                             workload.install ? "PGOLOOP_INSTALL" : "PGOLOOP_BUILD"));
}

Error WorkloadOnBuild::ran_nothing(const fs::path& log) const {
  return refusal(fmt::format("the workload ran none of the programs that were built: {}\n{}",
                             workload.command, log_excerpt(log)),
                 fmt::format("run them from \"$PGOLOOP_BUILD\", as in --train '\"$PGOLOOP_BUILD/{}\" ARGS', "
                             "where the single quotes keep your own shell from expanding it",
                             build.binaries.front().path.string()));
}

}  // namespace pgoloop::stages
