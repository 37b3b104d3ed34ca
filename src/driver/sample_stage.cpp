// Planning a sampled run, the build to sample, and the sampling itself.
#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/driver/installation.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "sampling.hpp"

namespace pgoloop::driver {
namespace {

using config::StageKind;

Json describe(const collect::Workload& workload, const collect::Sampler& sampler,
              const collect::Samples& samples) {
  const collect::BurstCounts& bursts = samples.bursts;
  const auto complete_share = [&](double whole) {
    return whole > 0 ? Json(bursts.complete / whole) : Json();
  };
  std::uint64_t branches = 0;
  for (const profile::BinarySamples& binary : samples.survey.binaries) branches += binary.branches;
  return {{"workload", workload.name},
          {"collector", kind_name(sampler.kind)},
          {"runs", samples.runs},
          {"samples", samples.survey.samples_in_binaries},
          {"branches", branches},
          {"density", samples.survey.density},
          {"dense", samples.dense},
          {"complete_share", complete_share(bursts.all)},
          {"complete_share_of_predictable", complete_share(bursts.predictable)},
          {"cuts", bursts.cuts}};
}

void require_samples(const Loop& loop, const collect::Workload& workload, const collect::Samples& samples,
                     const std::set<fs::path>& started, const fs::path& log) {
  if (samples.survey.samples_in_binaries > 0) return;
  if (started.empty()) {
    throw refusal(fmt::format("the workload ran none of the programs that were built: {}\n{}",
                              workload.command, log_excerpt(log)),
                  fmt::format("run them from \"$PGOLOOP_BUILD\", as in --train '\"$PGOLOOP_BUILD/{}\" ARGS'",
                              loop.build->binaries.front().path.string()));
  }
  throw refusal(fmt::format("the {} collector got no samples from {} in {}", kind_name(loop.sampler->kind),
                            started.begin()->string(), counted(samples.runs, "run")),
                "give the workload more to do, in the process that it starts, or use --recipe instr");
}

Strings notes_on(const collect::Workload& workload, const collect::SamplingSettings& settings,
                 const collect::Samples& samples) {
  constexpr double usual_complete_share = 0.9;
  Strings notes;
  if (!samples.dense) {
    notes.push_back(fmt::format(
        "the samples of workload {} are thin after {}: {} at density {}, where {} at density {} are wanted; "
        "give it more to do, or raise max_runs and max_time under [sampling]",
        workload.name, counted(samples.runs, "run"), samples.survey.samples_in_binaries,
        samples.survey.density, collect::min_samples, settings.min_density));
  }
  if (samples.survey.truncated) {
    notes.push_back(
        fmt::format("a recorder of workload {} was killed, so its last samples are missing", workload.name));
  }
  const collect::BurstCounts& bursts = samples.bursts;
  if (samples.dense && bursts.complete < usual_complete_share * bursts.predictable) {
    notes.push_back(
        fmt::format("only {:.0f}% of the bursts of workload {} were complete, so some counts are "
                    "rough; the stage's log says where they were cut",
                    100 * bursts.complete / bursts.predictable, workload.name));
  }
  return notes;
}

void sample(Loop& loop, const collect::Workload& workload, const StagePlace& place, const WorkloadRunner& run,
            store::StageOutput& output) {
  const collect::SamplingSettings& settings = loop.settings().sampling;
  std::vector<profile::ProfiledBinary> binaries;
  for (const BuiltBinary& binary : loop.build->binaries)
    binaries.push_back(profile::open_binary(loop.build->directory / binary.path));
  const TemporaryDirectory scratch(place.directory);
  std::set<fs::path> started;
  const collect::Samples samples = collect_samples(
      *loop.sampler, settings, binaries, scratch.path(), [&](const collect::Collector& collector) {
        started.merge(run(collector));
        // A run that is not reusable has used up standard input.
        const bool again = !started.empty() && output.result.at("reusable").get<bool>();
        return again ? collect::Repeat::Allowed : collect::Repeat::Pointless;
      });
  require_samples(loop, workload, samples, started, place.log);

  for (const fs::path& trace : samples.traces) {
    output.objects.push_back(loop.store().put_object(trace));
    output.result["traces"].push_back(output.objects.back().hex);
  }
  for (const std::string& note : notes_on(workload, settings, samples))
    output.result["notes"].push_back(note);
  output.result["started"] = started;
  output.result["exposure"] = samples.exposure;
  output.result["sampling"] = describe(workload, *loop.sampler, samples);
  std::string summary =
      fmt::format("{} in {} ({}), density {}", counted(samples.survey.samples_in_binaries, "sample"),
                  counted(samples.runs, "run"), kind_name(loop.sampler->kind), samples.survey.density);
  if (samples.bursts.all > 0)
    summary +=
        fmt::format(", {:.0f}% of bursts complete", 100 * samples.bursts.complete / samples.bursts.all);
  output.result["summary"] = summary;
}

}  // namespace

std::optional<collect::Sampler> prepare_sampling(const config::Recipe& recipe, const Toolchain& toolchain) {
  if (std::ranges::count(recipe.stages, StageKind::Sample) == 0) return std::nullopt;
  toolchain.tool("llvm-profgen");
  profile::check_profgen_options(toolchain, recipe.settings.sampling.profgen_options);
  return choose_sampler(recipe.settings.sampling, own_program());
}

std::vector<StageKind> stages_in_rounds(const config::Recipe& recipe) {
  std::vector<StageKind> stages = recipe.stages;
  if (std::ranges::count(stages, StageKind::Sample) == 0) return stages;
  for (int round = 1; round < recipe.settings.sampling.rounds; ++round)
    stages.insert(stages.begin(), recipe.stages.begin(), recipe.stages.end() - 1);
  return stages;
}

Json describe(const collect::SamplingSettings& settings) {
  return {{"collector", settings.collector},
          {"rate", or_null(settings.rate)},
          {"depth", settings.depth},
          {"event", settings.event},
          {"period", or_null(settings.period)},
          {"min_density", settings.min_density},
          {"max_runs", settings.max_runs},
          {"max_time", settings.max_seconds},
          {"rounds", settings.rounds},
          {"probes", settings.probes},
          {"nest", settings.nest},
          {"duplicate_contexts", settings.duplicate_contexts},
          {"keep_frame_pointers", settings.keep_frame_pointers},
          {"profgen_options", settings.profgen_options}};
}

void probe_stage(Loop& loop) {
  OptionSet options = common_options(loop);
  if (!loop.profile)
    options.anchors = loop.settings().sampling.probes ? SampleAnchors::Probes : SampleAnchors::Lines;
  options.frame_pointers |= options.anchors == SampleAnchors::Probes;
  build_stage(loop, stage_name(StageKind::Probe), options);
}

void sample_stages(Loop& loop) {
  const collect::SamplingSettings& settings = loop.settings().sampling;
  const Json key =
      Json::array({kind_name(loop.sampler->kind), loop.sampler->event, or_null(settings.rate), settings.depth,
                   or_null(settings.period), settings.min_density, settings.max_runs, settings.max_seconds});
  loop.recordings.clear();
  Json report = Json::array();
  for (const collect::Workload& workload : loop.config.workloads) {
    const store::FinishedStage stage =
        workload_stage(loop, "sample", workload, key,
                       [&](const StagePlace& place, const WorkloadRunner& run, store::StageOutput& output) {
                         sample(loop, workload, place, run, output);
                       });
    loop.recordings.push_back(
        {&workload, stage.result.at("traces"), stage.result.at("started"), stage.result.at("exposure")});
    report.push_back(stage.result.at("sampling"));
    report.back()["workload"] = workload.name;
  }
  loop.job.products().report["sampling"] = report;
}

}  // namespace pgoloop::driver
