#include "pgoloop/stages/sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include "pgoloop/stages/node_training.hpp"

namespace pgoloop::stages {
namespace {

constexpr double usual_complete_share = 0.9;

SamplingReport report_on(const collect::Sampler& sampler, const collect::Samples& samples) {
  const collect::BurstCounts& bursts = samples.bursts;
  SamplingReport report{.collector = kind_name(sampler.kind),
                        .runs = samples.runs,
                        .samples = samples.survey.samples_in_binaries,
                        .density = samples.survey.density,
                        .dense = samples.dense,
                        .cuts = bursts.cuts};
  for (const profile::BinarySamples& binary : samples.survey.binaries) report.branches += binary.branches;
  if (bursts.all > 0) report.complete_share = bursts.complete / bursts.all;
  if (bursts.predictable > 0) report.complete_share_of_predictable = bursts.complete / bursts.predictable;
  return report;
}

std::string summary_of(const SamplingReport& report) {
  std::string summary = fmt::format("{} in {} ({}), density {}", counted(report.samples, "sample"),
                                    counted(report.runs, "run"), report.collector, report.density);
  if (report.complete_share)
    summary += fmt::format(", {:.0f}% of bursts complete", 100 * *report.complete_share);
  return summary;
}

Strings notes_on(const WorkloadOnBuild& subject, const SamplingReport& report, bool truncated) {
  const std::string& workload = subject.workload.name;
  Strings notes;
  if (!report.dense) {
    notes.push_back(
        fmt::format("the samples of workload {} are thin after {}, with {}; give it more to do, or raise "
                    "max_runs and max_time under [sampling]",
                    workload, counted(report.runs, "run"),
                    profile::Density{report.samples, report.density, subject.setup.plan.sampling.min_density}
                        .describe()));
  }
  if (truncated)
    notes.push_back(
        fmt::format("a recorder of workload {} was killed, so its last samples are missing", workload));
  const double complete = report.complete_share_of_predictable.value_or(1);
  if (report.dense && complete < usual_complete_share) {
    notes.push_back(
        fmt::format("only {:.0f}% of the bursts of workload {} were complete, so some counts are "
                    "rough; the stage's log says where they were cut",
                    100 * complete, workload));
  }
  return notes;
}

}  // namespace

std::vector<profile::ProfiledBinary> open_binaries(const Build& build) {
  std::vector<profile::ProfiledBinary> binaries;
  for (const Binary& binary : build.binaries) binaries.push_back(profile::open_binary(build.file_of(binary)));
  return binaries;
}

std::set<std::string> sampled_ids(const Build& build, const profile::TraceSurvey& survey) {
  std::set<std::string> ids;
  for (std::size_t i = 0; i < survey.binaries.size(); ++i) {
    if (survey.binaries[i].samples > 0) ids.insert(build.binaries[i].build_id);
  }
  return ids;
}

void Sample::key(Key& key) const {
  const collect::SamplingSettings& settings = subject.setup.plan.sampling;
  subject.key(key);
  key("sampling.collector", kind_name(sampler.kind));
  key("sampling.event", sampler.event);
  key("sampling.rate", settings.rate);
  key("sampling.depth", settings.depth);
  key("sampling.period", settings.period);
  key("sampling.min_density", settings.min_density);
  key("sampling.max_runs", settings.max_runs);
  key("sampling.max_time", settings.max_seconds);
  key("sampling.scale_limits", settings.scale_limits);
}

Sample::Output Sample::run(Workplace& place) const {
  if (const auto output = train_on_node(subject, sampler, place)) return output->as<Output>();
  Output output;
  const auto run_once = [&](collect::Collector& collector) {
    output.started.merge(subject.run(place, collector));
    // Reuse is forbidden when the workload read standard input, which a second run would find used up.
    const bool may_repeat = !output.started.empty() && place.result.reusable;
    return may_repeat ? collect::Repeat::Allowed : collect::Repeat::Pointless;
  };
  const TemporaryDirectory scratch(place.directory);
  const collect::Workload& workload = subject.workload;
  const Programs programs = subject.programs();
  const Build counted_part = programs.counted_part_of(subject.build);
  collect::SampledWork work{
      .binaries = open_binaries(counted_part), .has_warmup = !workload.warmup.empty(), .run_once = run_once};
  for (std::size_t i = 0; i < work.binaries.size(); ++i) {
    const bool has_two_parts = !workload.programs.empty() && !workload.server.empty();
    if (has_two_parts && programs.is_named(counted_part.binaries[i]))
      work.essential.push_back(work.binaries[i]);
  }
  const collect::Samples samples =
      collect_samples(sampler, subject.setup.plan.sampling, work, scratch.path());
  const Strings missing = programs.without_counts(sampled_ids(counted_part, samples.survey));
  if (!missing.empty()) throw subject.did_not_run(missing, place.log);
  if (samples.survey.samples_in_binaries == 0) {
    if (output.started.empty()) throw subject.ran_nothing(place.log);
    throw refusal(fmt::format("the {} collector got no samples from {} in {}", kind_name(sampler.kind),
                              output.started.begin()->string(), counted(samples.runs, "run")),
                  "give the workload more to do, in the process that it starts, or use --recipe instr");
  }

  for (const fs::path& trace : samples.traces) output.traces.push_back(place.keep(trace));
  std::erase_if(output.started, [&](const fs::path& path) {
    return std::ranges::count(counted_part.binaries, path, &Binary::path) == 0;
  });
  output.exposure = samples.exposure;
  output.report = report_on(sampler, samples);
  place.note(notes_on(subject, output.report, samples.survey.truncated));
  place.summarize(summary_of(output.report));
  return output;
}

Recordings sample_workloads(engine::Job& job, const Setup& setup, const Build& build,
                            const collect::Sampler& sampler) {
  const std::vector<collect::Workload>& workloads = setup.plan.workloads;
  std::vector<Sample::Output> outputs;
  for (const collect::Workload& workload : workloads)
    outputs.push_back(job.run(Sample{{setup, workload, build}, sampler}));

  Recordings recordings;
  const double most_exposure = std::ranges::max(outputs, {}, &Sample::Output::exposure).exposure;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    Sample::Output& output = outputs[i];
    // A workload that was repeated, or sampled faster, must not count for more.
    const double correction = std::round(10 * most_exposure / output.exposure) / 10;
    recordings.each.push_back({&workloads[i], workloads[i].weight * correction, output.traces});
    recordings.started.merge(output.started);
    output.report.workload = workloads[i].name;
    recordings.reports.push_back(output.report);
  }
  return recordings;
}

}  // namespace pgoloop::stages
