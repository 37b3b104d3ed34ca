#include <fmt/core.h>

#include <algorithm>

#include "loop.hpp"
#include "pgoloop/collect/counters.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop::driver {
namespace {

constexpr const char* lost_counts_cause =
    "a program writes its counts when it exits normally, not when SIGTERM, SIGKILL or _exit ends it";

std::string lost_counts_fix(const CounterSettings& counters) {
  return std::string(counters.continuous
                         ? ""
                         : "set continuous = true under [instrument], or let it exit normally; ") +
         "it must also keep LLVM_PROFILE_FILE in its environment";
}

void require_counts(const Loop& loop, const collect::Workload& workload, const collect::Counts& counts,
                    const Strings& silent, const fs::path& log) {
  const bool server_counted =
      std::ranges::count(counts.binaries, collect::Part::Server, &collect::BinaryCounts::part) > 0;
  if (!silent.empty() && (counts.binaries.empty() || (!workload.server.empty() && !server_counted))) {
    throw refusal(
        fmt::format("{} was started but wrote no counts: {}", join(silent, ", "), lost_counts_cause),
        lost_counts_fix(loop.build->options.counters));
  }
  if (!counts.binaries.empty()) return;
  if (!counts.set_aside.empty()) {
    throw refusal("the workload left no usable counts:\n  " + join(counts.set_aside, "\n  "),
                  "check the disk's free space, and that it runs the programs in \"$PGOLOOP_BUILD\"");
  }
  throw refusal(
      fmt::format("the workload ran none of the programs that were built: {}\n{}", workload.command,
                  log_excerpt(log)),
      fmt::format(
          "run them from \"$PGOLOOP_BUILD\", as in --train '\"$PGOLOOP_BUILD/{}\" ARGS', where the single "
          "quotes keep your own shell from expanding it",
          loop.build->binaries.front().path.string()));
}

// A program whose environment was cleared writes these where it runs.
std::set<fs::path> stray_raw_files(const fs::path& directory) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (buildsys::matches_any({"default_*.profraw"}, entry.path())) files.insert(entry.path());
  }
  return files;
}

void count(Loop& loop, const collect::Workload& workload, const StagePlace& place, const WorkloadRunner& run,
           store::StageOutput& output) {
  const Build& build = *loop.build;
  const fs::path raw = place.directory / "raw";
  const std::set<fs::path> earlier_strays = stray_raw_files(loop.project());
  const std::set<fs::path> started =
      run(collect::counter_collector(loop.toolchain, raw, build.options.counters));
  for (const fs::path& stray : stray_raw_files(loop.project())) {
    if (earlier_strays.contains(stray)) continue;
    fs::copy_file(stray, raw / "command" / stray.filename());
    fs::remove(stray);
  }
  std::map<std::string, const BuiltBinary*> by_id;
  std::set<std::string> ids;
  for (const BuiltBinary& binary : build.binaries) {
    by_id.try_emplace(binary.build_id, &binary);
    ids.insert(binary.build_id);
  }
  const collect::Counts counts = collect::gather_counts(loop.toolchain, raw, ids);

  Strings notes = output.result.at("notes");
  std::set<std::string> counted_ids;
  for (const collect::BinaryCounts& each : counts.binaries) {
    const BuiltBinary& binary = *by_id.at(each.build_id);
    output.objects.push_back(loop.store().put_object(each.profile));
    fs::remove(each.profile);
    output.result["profiles"].push_back({{"binary", binary.path}, {"hash", output.objects.back().hex}});
    counted_ids.insert(each.build_id);
    if (binary.children_may_skip_exit && !build.options.counters.continuous) {
      notes.push_back(
          fmt::format("{} calls fork and _exit; children that end by _exit are counted only with "
                      "continuous = true under [instrument]",
                      binary.path.string()));
    }
  }
  Strings silent;
  for (const BuiltBinary& binary : build.binaries) {
    if (started.contains(binary.path) && !counted_ids.contains(binary.build_id))
      silent.push_back(binary.path);
  }
  require_counts(loop, workload, counts, counts.set_aside.empty() ? silent : Strings(), place.log);

  for (const std::string& reason : counts.set_aside) notes.push_back("set aside: " + reason);
  if (!silent.empty() && counts.set_aside.empty()) {
    notes.push_back(fmt::format("{} was started but wrote no counts: {}; {}", join(silent, ", "),
                                lost_counts_cause, lost_counts_fix(build.options.counters)));
  }
  if (collect::ran_out_of_value_counters(place.log)) {
    notes.push_back("some indirect-call targets were not counted; raise value_counters under [instrument]");
  }
  output.result["notes"] = notes;
  output.result["summary"] = fmt::format("counts from {} of {} outputs", counted_ids.size(), ids.size());
}

}  // namespace

void train_stages(Loop& loop) {
  for (const collect::Workload& workload : loop.config.workloads) {
    const store::FinishedStage stage =
        workload_stage(loop, "train", workload, loop.build->options.counters.continuous,
                       [&](const StagePlace& place, const WorkloadRunner& run, store::StageOutput& output) {
                         count(loop, workload, place, run, output);
                       });
    for (const Json& profile : stage.result.at("profiles")) {
      loop.measurements.push_back(
          {profile.at("binary").get<std::string>(), {profile.at("hash")}, workload.weight});
    }
  }
}

}  // namespace pgoloop::driver
