#include "pgoloop/stages/train.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/stages/node_training.hpp"

namespace pgoloop::stages {
namespace {

std::string lost_counts_finding(const Strings& silent) {
  constexpr std::size_t max_named = 5;
  return join_first(silent, max_named) +
         " was started but wrote no counts: a program writes its counts when it exits normally, not when "
         "SIGTERM, SIGKILL or _exit ends it";
}

std::string lost_counts_fix(const CounterSettings& counters) {
  std::string keep_variable = "it must not point LLVM_PROFILE_FILE elsewhere";
  if (counters.continuous) return keep_variable;
  return "set continuous = true under [instrument], or let it exit normally; " + keep_variable;
}

std::string unwritten_counts_fix(const CounterSettings& counters) {
  const std::string fix = counters.continuous
                              ? "check the free space, and that it can write to /tmp when it starts"
                              : "set continuous = true under [instrument], so that it opens its file before "
                                "it gives up any rights";
  return fix + "; allow_failure = true goes on without those counts";
}

// A program that Bazel built has no guard, and writes these where it runs if its environment was cleared.
std::set<fs::path> stray_raw_files(const fs::path& directory) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (matches_any({"default_*.profraw"}, entry.path())) files.insert(entry.path());
  }
  return files;
}

bool is_server_silent(const WorkloadOnBuild& subject, const collect::Counts& counts) {
  return !subject.workload.server.empty() &&
         std::ranges::count(counts.binaries, collect::Part::Server, &collect::BinaryCounts::part) == 0;
}

// A program from Bazel has no guard, which alone can tell running a file from reading it.
Strings silent_programs(const WorkloadOnBuild& subject, const collect::CountLedger& ledger,
                        const std::set<fs::path>& opened, const collect::Counts& counts) {
  const bool has_guard = buildsys::system_named(subject.setup.plan.build.system)->traits().takes_guide;
  if (has_guard) {
    const Programs programs = subject.programs();
    Strings silent = ledger.silent_programs();
    std::erase_if(silent, [&](const std::string& process) { return !programs.needs_counts_from(process); });
    return silent;
  }
  const bool lacks_counts = counts.binaries.empty() || is_server_silent(subject, counts);
  Strings silent;
  for (const Binary& binary : subject.build.binaries) {
    const bool has_counts =
        std::ranges::count(counts.binaries, binary.build_id, &collect::BinaryCounts::build_id) > 0;
    if (lacks_counts && counts.set_aside.empty() && opened.contains(binary.path) && !has_counts)
      silent.push_back(binary.path);
  }
  return silent;
}

void require_counts(const WorkloadOnBuild& subject, const collect::Counts& counts, const Strings& silent,
                    const fs::path& log) {
  std::set<std::string> counted_ids;
  for (const collect::BinaryCounts& each : counts.binaries) counted_ids.insert(each.build_id);
  const Strings missing = subject.programs().without_counts(counted_ids);
  if (!silent.empty() && (counts.binaries.empty() || is_server_silent(subject, counts) || !missing.empty())) {
    const std::string named = missing.empty() ? "" : printable(missing.front()) + " has no counts; ";
    throw refusal(named + lost_counts_finding(silent), lost_counts_fix(subject.setup.plan.counters));
  }
  if (!counts.set_aside.empty() && (counts.binaries.empty() || !missing.empty())) {
    throw refusal(fmt::format("the workload left no usable counts{}:\n  {}",
                              missing.empty() ? "" : " for " + printable(missing.front()),
                              join(counts.set_aside, "\n  ")),
                  "check the disk's free space, and that it runs the programs in \"$PGOLOOP_BUILD\"");
  }
  if (!missing.empty()) throw subject.did_not_run(missing, log);
  if (counts.binaries.empty()) throw subject.ran_nothing(log);
}

bool children_may_skip_exit(const fs::path& binary) {
  const std::optional<BinaryInfo> info = inspect_binary(binary);
  return info && info->children_may_skip_exit;
}

}  // namespace

collect::Counts counts_of(const WorkloadOnBuild& subject, const fs::path& raw_directory) {
  std::set<std::string> build_ids;
  for (const Binary& binary : subject.build.binaries) build_ids.insert(binary.build_id);
  collect::Counts counts = collect::gather_counts(subject.setup.toolchain, raw_directory, build_ids);
  subject.programs().drop_other_counts(counts.binaries);
  return counts;
}

const Binary& first_with_build_id(const Build& build, const std::string& build_id) {
  return *std::ranges::find(build.binaries, build_id, &Binary::build_id);
}

void Train::key(Key& key) const {
  subject.key(key);
  key("instrument.continuous", subject.setup.plan.counters.continuous);
}

PartialProfiles Train::run(Workplace& place) const {
  if (const auto output = train_on_node(subject, std::nullopt, place)) return output->as<Output>();
  const Setup& setup = subject.setup;
  const Build& build = subject.build;
  const CounterSettings& counters = setup.plan.counters;
  const fs::path raw = place.directory / "raw";

  const std::set<fs::path> earlier_strays = stray_raw_files(setup.project());
  collect::CounterCollector collector(setup.toolchain, raw, counters, subject.workload);
  const collect::CountLedger& ledger = collector.ledger();
  const std::set<fs::path> opened = subject.run(place, collector);
  collector.finish();
  if (const std::optional<std::string> losses = ledger.losses(place.log)) {
    if (!subject.workload.allow_failure) throw refusal(*losses, unwritten_counts_fix(counters));
    place.note(*losses);
  }
  for (const fs::path& stray : stray_raw_files(setup.project())) {
    if (earlier_strays.contains(stray)) continue;
    fs::copy_file(stray, raw / "command" / stray.filename());
    fs::remove(stray);
  }
  const collect::Counts counts = counts_of(subject, raw);
  const Strings silent = silent_programs(subject, ledger, opened, counts);
  require_counts(subject, counts, silent, place.log);

  PartialProfiles profiles;
  std::set<std::string> counted_ids;
  for (const collect::BinaryCounts& each : counts.binaries) {
    const Binary& binary = first_with_build_id(build, each.build_id);
    profiles.parts.push_back({binary.path, place.keep(each.profile)});
    fs::remove(each.profile);
    counted_ids.insert(each.build_id);
    if (!counters.continuous && children_may_skip_exit(build.file_of(binary))) {
      place.note(binary.path.string() +
                 " calls fork and _exit; children that end by _exit are counted only with continuous = true "
                 "under [instrument]");
    }
  }
  place.note(ledger.notes());
  for (const std::string& reason : counts.set_aside) place.note("set aside: " + reason);
  if (!silent.empty()) place.note(lost_counts_finding(silent) + "; " + lost_counts_fix(counters));
  if (collect::ran_out_of_value_counters(place.log))
    place.note("some indirect-call targets were not counted; raise value_counters under [instrument]");

  std::set<std::string> all_ids;
  for (const Binary& binary : build.binaries) all_ids.insert(binary.build_id);
  place.summarize(fmt::format("counts from {} of {} outputs", counted_ids.size(), all_ids.size()));
  return profiles;
}

PartialProfiles train_workloads(engine::Job& job, const Setup& setup, const Build& build) {
  PartialProfiles all;
  for (const collect::Workload& workload : setup.plan.workloads)
    all.add(job.run(Train{{setup, workload, build}}), workload.weight);
  return all;
}

}  // namespace pgoloop::stages
