#include <algorithm>

#include "loop.hpp"

namespace pgoloop::driver {
namespace {

// The weight is left out: it only matters to the merge.
Json key_of(Loop& loop, const collect::Workload& workload, const Json& settings) {
  Json files = Json::array();
  for (const BuiltBinary& binary : loop.build->binaries) files.push_back({binary.path, binary.hash.hex});
  for (const fs::path& input : declared_inputs(workload, loop.project())) {
    files.push_back({input, loop.files.hash(loop.project() / input).hex});
  }
  return Json::array({settings, files, loop.toolchain.identity.hex, workload.command,
                      or_null(workload.timeout), workload.allow_failure, workload.server, workload.ready,
                      workload.stop, workload.stop_signal});
}

std::vector<fs::path> directories_to_watch(const Loop& loop) {
  std::vector<fs::path> directories = loop.files.tree().directories_under(loop.project());
  const fs::path& build = loop.build->directory;
  std::ranges::copy(buildsys::scan_tree(build, {}, {"CMakeFiles"}).directories_under(build),
                    std::back_inserter(directories));
  return directories;
}

}  // namespace

store::FinishedStage workload_stage(
    Loop& loop, const std::string& kind, const collect::Workload& workload, const Json& settings,
    const std::function<void(const StagePlace&, const WorkloadRunner&, store::StageOutput&)>& collect) {
  const Build& build = *loop.build;
  const auto work = [&](const StagePlace& place) {
    store::StageOutput output{.result = {{"notes", Json::array()}, {"reusable", true}}};
    output.commands.push_back({"workload", loop.project(), shell_command(workload.command)});
    const WorkloadRunner runner = [&](const collect::Collector& collector) {
      const fs::file_time_type start = file_system_now(place.directory);
      AccessWatch watch(directories_to_watch(loop));
      collect::WorkloadRun run;
      std::exception_ptr failed;
      try {
        run = run_workload(workload, {loop.project(), build.directory, place.log, place.tick}, collector);
      } catch (const Error& error) {
        if (error.status() != ExitStatus::Failed) throw;
        failed = std::current_exception();
      }
      // After a failure too, or the files that it left would cause a rebuild.
      const FileAccesses seen = watch.finish();
      output.dependencies = loop.files.workload_dependencies(seen, build.directory, start);
      if (failed) std::rethrow_exception(failed);
      for (const std::string& note : run.notes) output.result["notes"].push_back(note);
      if (run.read_standard_input) output.result["reusable"] = false;
      std::set<fs::path> started;
      for (const BuiltBinary& binary : build.binaries) {
        if (seen.read.contains(build.directory / binary.path)) started.insert(binary.path);
      }
      return started;
    };
    collect(place, runner, output);
    return output;
  };
  return loop.job.stage({
      .kind = kind,
      .name = loop.config.workloads.size() == 1 ? kind : kind + ":" + workload.name,
      .inputs = key_of(loop, workload, settings),
      .still_valid =
          [&](const store::FinishedStage& earlier) {
            const bool may_stay = !loop.request.retrain || ran_stage(loop.store(), loop.job.id(), earlier.id);
            return may_stay && earlier.result.at("reusable").get<bool>() &&
                   loop.files.unchanged(dependencies_of(loop.store(), earlier.id), build.directory);
          },
      .work = work,
  });
}

}  // namespace pgoloop::driver
