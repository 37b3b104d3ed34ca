#include "pgoloop/stages/results.hpp"

#include <fmt/core.h>

#include "pgoloop/stages/bundle.hpp"
#include "pgoloop/stages/train.hpp"
#include "pgoloop/support/archive.hpp"

namespace pgoloop::stages {
namespace {

constexpr int max_round = 64;

// The manifest reads "pgoloop result 1 round N bundle ID", and then has a line that no other run has.
TrainingResult open_result(const std::string& archive) {
  TrainingResult result{.name = archive, .files = std::make_shared<const TemporaryDirectory>()};
  unpack_flat(archive, result.files->path(), "the result");
  const std::string manifest = read_head(result.files->path() / "manifest", 4096);
  const Strings words = split(manifest.substr(0, manifest.find('\n')), ' ');
  if (words.size() == 7 && manifest.starts_with("pgoloop result 1 round "))
    result.round = static_cast<int>(std::strtol(words[4].c_str(), nullptr, 10));
  if (result.round < 1 || result.round > max_round)
    throw bad_input(archive + " is no training result", "give the file that a bundle's train.sh wrote");
  result.bundle_id = words[6];
  result.identity = hash_bytes(manifest);
  return result;
}

std::set<fs::path> files_of(const TrainingResult& result, std::size_t workload) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(result.files->path())) {
    if (entry.path().filename().string().starts_with(fmt::format("{}-", workload)))
      files.insert(entry.path());
  }
  return files;
}

void require_programs(const TakeResult& stage, const WorkloadOnBuild& subject,
                      const std::set<std::string>& counted_ids) {
  const Strings missing = subject.programs().without_counts(counted_ids);
  if (missing.empty()) return;
  throw refusal(fmt::format("{} has no counts for {}, which the programs of workload {} name",
                            stage.result.name, printable(missing.front()), subject.workload.name),
                "it must run there and exit normally, or have continuous = true under [instrument]");
}

PartialProfiles keep_counts(const TakeResult& stage, const WorkloadOnBuild& subject,
                            const std::set<fs::path>& files, Workplace& place) {
  using collect::Part;
  const TemporaryDirectory raw(place.directory);
  for (const Part part : {Part::Server, Part::Command})
    fs::create_directories(directory_of(raw.path(), part));
  for (const fs::path& file : files) {
    const Part part = contains(file.filename().string(), "-server-") ? Part::Server : Part::Command;
    fs::copy_file(file, directory_of(raw.path(), part) / file.filename());
  }
  const collect::Counts counts = counts_of(subject, raw.path());
  place.note(counts.set_aside);
  PartialProfiles kept;
  std::set<std::string> counted_ids;
  for (const collect::BinaryCounts& each : counts.binaries) {
    kept.parts.push_back({first_with_build_id(stage.build, each.build_id).path, place.keep(each.profile)});
    counted_ids.insert(each.build_id);
  }
  require_programs(stage, subject, counted_ids);
  return kept;
}

PartialProfiles keep_traces(const TakeResult& stage, const WorkloadOnBuild& subject,
                            const std::set<fs::path>& files, Workplace& place) {
  const Build counted = subject.programs().counted_part_of(stage.build);
  profile::TraceSplitter counter(open_binaries(counted));
  for (const fs::path& file : files) counter.add(file, profile::IfTruncated::KeepWholeSamples);
  const profile::TraceSurvey survey = counter.survey();
  require_programs(stage, subject, sampled_ids(counted, survey));
  if (const profile::Density density = survey.held_to(stage.setup.plan.sampling.min_density);
      !density.is_enough())
    place.note(fmt::format("a workload's samples are thin, with {}; add more results", density.describe()));
  PartialProfiles kept;
  if (survey.samples_in_binaries == 0) return kept;
  for (const fs::path& file : files) kept.parts.push_back({.hash = place.keep(file)});
  return kept;
}

TakeResult::Output take(engine::Job& job, const TakeResult& stage) {
  if (stage.result.bundle_id != bundle_id(stage.setup.plan, stage.build)) {
    throw bad_input(
        stage.result.name + " is from another build, or from other workloads",
        "use the source, toolchain and settings that its bundle was made with, or make a new bundle");
  }
  return job.run(stage);
}

}  // namespace

std::vector<TrainingResult> open_results(const Strings& archives) {
  std::map<Hash, TrainingResult> by_identity;
  for (const std::string& archive : archives) {
    const TrainingResult result = open_result(archive);
    by_identity.emplace(result.identity, result);
  }
  std::vector<TrainingResult> results;
  for (const auto& [identity, result] : by_identity) results.push_back(result);
  return results;
}

void TakeResult::key(Key& key) const {
  key("the toolchain", setup.toolchain.identity);
  key("the result", result.identity);
  for (const collect::Workload& workload : setup.plan.workloads)
    key("the programs of workload " + workload.name, workload.programs);
}

TakeResult::Output TakeResult::run(Workplace& place) const {
  const bool has_counts = setup.plan.recipe.training() == Training::Counts;
  Output by_workload;
  for (const collect::Workload& workload : setup.plan.workloads) {
    const std::set<fs::path> files = files_of(result, by_workload.size());
    const WorkloadOnBuild subject{setup, workload, build};
    by_workload.push_back(has_counts ? keep_counts(*this, subject, files, place)
                                     : keep_traces(*this, subject, files, place));
    if (!by_workload.back().parts.empty()) continue;
    const Strings& notes = place.result.notes;
    throw refusal(
        fmt::format("{} has nothing usable from workload {}{}", result.name, workload.name,
                    notes.empty() ? "" : ": " + notes.back()),
        "its programs must run from \"$PGOLOOP_BUILD\" and exit normally, or have continuous = true "
        "under [instrument]");
  }
  place.summarize(result.name);
  return by_workload;
}

PartialProfiles counts_in_results(engine::Job& job, const Setup& setup, const Build& build,
                                  const std::vector<TrainingResult>& results) {
  PartialProfiles all;
  for (const TrainingResult& result : results) {
    const TakeResult::Output by_workload = take(job, {setup, build, result});
    for (std::size_t i = 0; i < by_workload.size(); ++i)
      all.add(by_workload[i], setup.plan.workloads.at(i).weight);
  }
  return all;
}

Recordings recordings_in_results(engine::Job& job, const Setup& setup, const Build& build,
                                 const std::vector<TrainingResult>& results) {
  Recordings recordings;
  for (const collect::Workload& workload : setup.plan.workloads)
    recordings.each.push_back({.workload = &workload, .weight = workload.weight});
  for (const TrainingResult& result : results) {
    const TakeResult::Output by_workload = take(job, {setup, build, result});
    for (std::size_t i = 0; i < by_workload.size(); ++i) {
      for (const PartialProfile& trace : by_workload[i].parts)
        recordings.each.at(i).traces.push_back(trace.hash);
    }
  }
  return recordings;
}

}  // namespace pgoloop::stages
