#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/collect/counters.hpp"
#include "pgoloop/support/archive.hpp"
#include "remote_training.hpp"

namespace pgoloop::driver {
namespace {

std::set<fs::path> files_of(const TrainingResult& result, std::size_t workload) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(result.files.path())) {
    if (entry.path().filename().string().starts_with(fmt::format("{}-", workload)))
      files.insert(entry.path());
  }
  return files;
}

// For each workload, what is to be stored, and the binary that it is of.
using Parts = std::vector<std::pair<fs::path, fs::path>>;

Parts counts_in(const Loop& loop, const std::set<fs::path>& files, const fs::path& raw, Strings& set_aside) {
  for (const char* part : {"server", "command"}) fs::create_directories(raw / part);
  for (const fs::path& file : files) fs::copy_file(file, raw / "command" / file.filename());
  std::map<std::string, fs::path> binaries;
  std::set<std::string> build_ids;
  for (const BuiltBinary& binary : loop.build->binaries)
    binaries.try_emplace(*build_ids.insert(binary.build_id).first, binary.path);
  const collect::Counts counts = collect::gather_counts(loop.toolchain, raw, build_ids);
  append(set_aside, counts.set_aside);
  Parts parts;
  for (const collect::BinaryCounts& each : counts.binaries)
    parts.emplace_back(each.profile, binaries.at(each.build_id));
  return parts;
}

Parts traces_in(const Loop& loop, const std::set<fs::path>& files, Strings& notes) {
  std::vector<profile::ProfiledBinary> binaries;
  for (const BuiltBinary& binary : loop.build->binaries)
    binaries.push_back(profile::open_binary(loop.build->directory / binary.path));
  profile::TraceSplitter counter(binaries, {}, profile::Stacks::Ignore);
  Parts parts;
  for (const fs::path& file : files)
    counter.add(parts.emplace_back(file, "").first, profile::IfTruncated::KeepWholeSamples);
  const profile::TraceSurvey survey = counter.survey();
  if (survey.samples_in_binaries < collect::min_samples ||
      std::cmp_less(survey.density, loop.settings().sampling.min_density))
    notes.push_back(fmt::format("a workload's samples are thin: {} at density {}; add more results",
                                survey.samples_in_binaries, survey.density));
  return survey.samples_in_binaries > 0 ? parts : Parts();
}

store::StageOutput take_in(Loop& loop, config::StageKind kind, const TrainingResult& result,
                           const StagePlace& place) {
  store::StageOutput output{{{"summary", result.name}, {"parts", Json::array()}}};
  Strings notes;
  for (std::size_t workload = 0; workload < loop.config.workloads.size(); ++workload) {
    const TemporaryDirectory raw(place.directory);
    const std::set<fs::path> files = files_of(result, workload);
    const Parts parts = kind == config::StageKind::Train ? counts_in(loop, files, raw.path(), notes)
                                                         : traces_in(loop, files, notes);
    if (parts.empty()) {
      throw refusal(
          fmt::format("{} has nothing usable from workload {}{}", result.name,
                      loop.config.workloads[workload].name, notes.empty() ? "" : ": " + notes.back()),
          "its programs must run from \"$PGOLOOP_BUILD\" and exit normally, or have continuous = true under "
          "[instrument]");
    }
    for (const auto& [file, binary] : parts)
      output.result["parts"].push_back(
          {{"workload", workload},
           {"binary", binary},
           {"hash", output.objects.emplace_back(loop.store().put_object(file)).hex}});
  }
  output.result["notes"] = notes;
  return output;
}

}  // namespace

std::list<TrainingResult> open_results(const Strings& archives) {
  std::list<TrainingResult> results;
  for (const std::string& archive : archives) {
    TrainingResult& result = results.emplace_back();
    result.name = archive;
    unpack_flat(archive, result.files.path(), "the result");
    // "pgoloop result 1 round N bundle ID", then a line that no other run has.
    const std::string manifest = read_head(result.files.path() / "manifest", 4096);
    const Strings words = split(manifest.substr(0, manifest.find('\n')), ' ');
    if (words.size() == 7 && manifest.starts_with("pgoloop result 1 round "))
      result.round = static_cast<int>(std::strtol(words[4].c_str(), nullptr, 10));
    if (result.round < 1 || result.round > 64)
      throw bad_input(archive + " is no training result", "give the file that a bundle's train.sh wrote");
    result.bundle_id = words[6];
    result.identity = hash_bytes(manifest);
  }
  results.sort([](const TrainingResult& a, const TrainingResult& b) { return a.identity < b.identity; });
  results.unique([](const TrainingResult& a, const TrainingResult& b) { return a.identity == b.identity; });
  return results;
}

void results_stages(Loop& loop, config::StageKind kind, int round, const std::list<TrainingResult>& results) {
  const std::vector<collect::Workload>& workloads = loop.config.workloads;
  loop.recordings.clear();
  for (const collect::Workload& workload : workloads) loop.recordings.push_back({&workload});
  for (const TrainingResult& result : results) {
    if (result.round != round) continue;
    if (result.bundle_id != bundle_id(loop)) {
      throw bad_input(
          result.name + " is from another build, or from other workloads",
          "use the source, toolchain and settings that its bundle was made with, or make a new bundle");
    }
    const store::FinishedStage stage =
        loop.job.stage({.kind = "results",
                        .name = "results",
                        .inputs = Json::array({result.identity.hex, loop.toolchain.identity.hex}),
                        .work = [&](const StagePlace& place) { return take_in(loop, kind, result, place); }});
    for (const Json& part : stage.result.at("parts")) {
      if (kind == config::StageKind::Train) {
        loop.measurements.push_back({part.at("binary").get<std::string>(),
                                     {part.at("hash")},
                                     workloads.at(part.at("workload")).weight});
      } else {
        loop.recordings.at(part.at("workload")).traces.push_back(part.at("hash"));
      }
    }
  }
}

}  // namespace pgoloop::driver
