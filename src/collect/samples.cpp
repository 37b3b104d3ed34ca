#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pgoloop/support/document.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/stopwatch.hpp"
#include "samplers.hpp"

namespace pgoloop::collect {
namespace {

constexpr std::size_t max_report_bytes = 16 << 20;

// The part of `pgoloop record --report` that is needed here.
struct RecorderReport {
  struct Cut {
    std::uint64_t bursts = 0;

    void fields(auto& field) { field("bursts", bursts); }
  };

  double bursts = 0;
  double complete_share = 0;
  double cpu_seconds = 0;
  std::map<std::string, Cut> cuts;

  void fields(auto& field) {
    field("bursts", bursts);
    field("complete_share", complete_share);
    field("cpu_seconds", cpu_seconds);
    field("cuts", cuts);
  }
};

// Nothing if the recorder was killed before it had written its report.
std::optional<RecorderReport> read_report(const fs::path& file) {
  try {
    return Document::parse(read_head(file, max_report_bytes)).as<RecorderReport>();
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Bursts per CPU second for the software sampler, samples per 10^9 events for perf.
struct RateRange {
  double first = 0;
  double highest = 0;
};
constexpr double events_per_unit = 1e9;

RateRange rates_for(const Sampler& sampler, const SamplingSettings& settings) {
  if (sampler.kind == SamplerKind::Software)
    return {settings.rate.value_or(5'000), settings.rate.value_or(30'000)};
  return {events_per_unit / settings.period.value_or(200'003),
          events_per_unit / settings.period.value_or(20'011)};
}

// How many times as many samples it would take to be dense enough.
double shortfall(const profile::TraceSurvey& survey, const SamplingSettings& settings) {
  const auto ratio = [](std::uint64_t wanted, std::uint64_t got) {
    return static_cast<double>(wanted) / std::max(static_cast<double>(got), 0.5);
  };
  if (settings.min_density == 0) return ratio(1, survey.samples_in_binaries);
  // The branches of one sample are not independent, so a tight loop looks dense after a handful.
  return std::max(ratio(settings.min_density, survey.density),
                  ratio(min_samples, survey.samples_in_binaries));
}

// The sum of the runs' rates. A timer falls behind at high rates and on a busy machine, which
// enough bursts show, however short each run is.
struct Exposure {
  double asked = 0;
  double bursts = 0;
  double bursts_due = 0;

  double got() const { return bursts >= 100 ? asked * bursts / bursts_due : asked; }
};

// One run of the workload, with a recorder in front of its server and of its command.
class Run {
 public:
  Run(const Sampler& sampler, const SamplingSettings& settings, double rate, fs::path stem)
      : sampler_(sampler), settings_(settings), rate_(rate), stem_(std::move(stem)) {}

  void wrap(Part part, ProcessSpec& spec) {
    const std::string& name = names_.emplace_back(stem_.string() + (part == Part::Server ? "-server" : ""));
    Strings argv;
    if (sampler_.kind == SamplerKind::Hardware) {
      // An odd period does not fall into step with loops as an even one does.
      const int period =
          settings_.period.value_or(static_cast<int>(std::lround(events_per_unit / rate_)) | 1);
      argv = perf_record_command(sampler_, period, name + ".data");
    } else {
      argv = {sampler_.program,
              "record",
              "-o",
              name + ".zst",
              "--report",
              name + ".json",
              "--rate",
              fmt::format("{}", rate_),
              "--depth",
              std::to_string(settings_.depth),
              "--until-all-exit",
              "--"};
    }
    append(argv, spec.argv);
    spec.argv = argv;
  }

  void gather(Samples& samples, profile::TraceSplitter& counter, Exposure& exposure) {
    for (const std::string& name : names_) {
      if (fs::exists(name + ".data")) {
        profile::convert_perf_data(name + ".data", name + ".zst");
        fs::remove(name + ".data");
      }
      if (!fs::exists(name + ".zst")) continue;
      counter.add(samples.traces.emplace_back(name + ".zst"), profile::IfTruncated::KeepWholeSamples);
      if (const auto report = read_report(name + ".json")) add_report(*report, samples.bursts, exposure);
    }
    ++samples.runs;
    exposure.asked += rate_;
    samples.exposure = exposure.got();
  }

 private:
  void add_report(const RecorderReport& report, BurstCounts& counts, Exposure& exposure) const {
    counts.all += report.bursts;
    counts.predictable += report.bursts;
    counts.complete += report.bursts * report.complete_share;
    for (const auto& [cause, cut] : report.cuts) {
      counts.cuts[cause] += cut.bursts;
      if (cause == "system_call" || cause == "clock_read")
        counts.predictable -= static_cast<double>(cut.bursts);
    }
    if (report.cpu_seconds > 0) {
      exposure.bursts += report.bursts;
      exposure.bursts_due += report.cpu_seconds * rate_;
    }
  }

  const Sampler& sampler_;
  const SamplingSettings& settings_;
  double rate_;
  fs::path stem_;
  Strings names_;
};

}  // namespace

Samples collect_samples(const Sampler& sampler, const SamplingSettings& settings,
                        const std::vector<profile::ProfiledBinary>& binaries, const fs::path& directory,
                        const std::function<Repeat(const Collector&)>& run_once) {
  constexpr double margin = 1.2;
  const RateRange rates = rates_for(sampler, settings);
  const Stopwatch clock;
  profile::TraceSplitter counter(binaries, {}, profile::Stacks::Ignore);
  Samples samples;
  Exposure exposure;
  for (double rate = rates.first;;) {
    Run run(sampler, settings, rate, directory / fmt::format("run-{}", samples.runs + 1));
    const Repeat repeat = run_once([&](Part part, ProcessSpec& spec) { run.wrap(part, spec); });
    run.gather(samples, counter, exposure);
    samples.survey = counter.survey();
    const double missing = shortfall(samples.survey, settings);
    samples.dense = missing <= 1;
    if (samples.dense || repeat == Repeat::Pointless || samples.runs >= settings.max_runs ||
        clock.seconds() >= settings.max_seconds)
      return samples;
    rate = std::clamp(samples.exposure * (missing * margin - 1), rates.first, rates.highest);
  }
}

}  // namespace pgoloop::collect
