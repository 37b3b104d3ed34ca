#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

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

// A larger program spreads its samples over more branches, so it gets more runs and more time.
double allowance_for(const std::vector<profile::ProfiledBinary>& binaries,
                     const profile::TraceSurvey& survey) {
  constexpr double small_program_bytes = 250'000;
  constexpr double most = 20;
  double bytes = 0;
  for (std::size_t i = 0; i < binaries.size(); ++i) {
    if (survey.binaries[i].samples == 0) continue;
    for (const profile::CodeSegment& segment : binaries[i].code) bytes += static_cast<double>(segment.size);
  }
  return std::clamp(bytes / small_program_bytes, 1.0, most);
}

// The sum of the runs' rates. A timer falls behind at high rates and on a busy machine, which
// enough bursts show, however short each run is.
struct Exposure {
  double asked = 0;
  double bursts = 0;
  double bursts_due = 0;

  double got() const { return bursts >= 100 ? asked * bursts / bursts_due : asked; }
};

// The two pipes through which a running perf takes orders, and answers.
class PerfControl {
 public:
  explicit PerfControl(const fs::path& folder) : folder_(folder) {
    for (const fs::path& pipe : {orders(), answers()}) {
      if (::mkfifo(pipe.c_str(), 0600) != 0) throw os_error("create", pipe.string());
    }
  }

  std::string option() const {
    return fmt::format("--control=fifo:{},{}", orders().string(), answers().string());
  }

  void send(const std::string& order) const {
    constexpr int patience_milliseconds = 30'000;
    const Descriptor answer = open_file(answers(), O_RDWR);
    const Descriptor pipe = open_file(orders(), O_RDWR);
    write_all(pipe.get(), order + "\n", orders());
    pollfd source = {answer.get(), POLLIN, 0};
    std::array<char, 16> text = {};
    if (::poll(&source, 1, patience_milliseconds) <= 0 || ::read(answer.get(), text.data(), text.size()) <= 0)
      throw failure("perf did not pause for the warm-up", "that needs perf 5.10 or later; or remove warmup");
  }

 private:
  fs::path orders() const { return folder_.path() / "orders"; }
  fs::path answers() const { return folder_.path() / "answers"; }

  TemporaryDirectory folder_;
};

// One run of the workload, with a recorder in front of its server and of its command.
class Run : public Collector {
 public:
  Run(const Sampler& sampler, const SamplingSettings& settings, const SampledWork& work, double rate,
      fs::path stem)
      : sampler_(sampler), settings_(settings), work_(work), rate_(rate), stem_(std::move(stem)) {}

  void prepare(Part part, ProcessSpec& spec) override {
    const std::string& name = names_.emplace_back(stem_.string() + (part == Part::Server ? "-server" : ""));
    Strings argv;
    if (sampler_.kind == SamplerKind::Hardware) {
      // An odd period does not fall into step with loops as an even one does.
      const int period =
          settings_.period.value_or(static_cast<int>(std::lround(events_per_unit / rate_)) | 1);
      argv = perf_record_command(sampler_, period, name + ".data");
    } else {
      argv = {sampler_.pgoloop,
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
    if (part == Part::Server && work_.has_warmup) argv.insert(argv.end() - 1, option_to_pause());
    if (sampler_.kind == SamplerKind::Hardware) {
      // perf puts its own folders first on the path.
      const std::string path = spec.environment.contains("PATH") ? spec.environment["PATH"].value_or("")
                                                                 : environment_value("PATH");
      append(argv, {sampler_.pgoloop, "await-all", "--", "/usr/bin/env", "PATH=" + path});
    }
    append(argv, spec.argv);
    spec.argv = argv;
  }

  void before_warmup(const ProcessIds&) override {
    if (perf_) perf_->send("disable");
    write_file(pause_mark(), "");
  }

  void after_warmup(const ProcessIds&) override {
    if (perf_) perf_->send("enable");
    fs::remove(pause_mark());
  }

  void gather(Samples& samples, profile::TraceSplitter& counter, Exposure& exposure) {
    for (const std::string& name : names_) {
      if (fs::exists(name + ".data")) {
        profile::convert_perf_data(name + ".data", name + ".zst");
        fs::remove(name + ".data");
      }
      if (!fs::exists(name + ".zst") || !has_essential_samples(name + ".zst")) continue;
      counter.add(samples.traces.emplace_back(name + ".zst"), profile::IfTruncated::KeepWholeSamples);
      if (const auto report = read_report(name + ".json")) add_report(*report, samples.bursts, exposure);
    }
    ++samples.runs;
    exposure.asked += rate_;
    samples.exposure = exposure.got();
  }

 private:
  std::string pause_mark() const { return stem_.string() + "-paused"; }

  std::string option_to_pause() {
    if (sampler_.kind == SamplerKind::Software) return "--skip-while=" + pause_mark();
    return perf_.emplace(fs::temp_directory_path()).option();
  }

  bool has_essential_samples(const fs::path& trace) const {
    if (work_.essential.empty()) return true;
    profile::TraceSplitter counter(work_.essential);
    counter.add(trace, profile::IfTruncated::KeepWholeSamples);
    return counter.survey().samples_in_binaries > 0;
  }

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
  const SampledWork& work_;
  std::optional<PerfControl> perf_;
  double rate_;
  fs::path stem_;
  Strings names_;
};

}  // namespace

Samples collect_samples(const Sampler& sampler, const SamplingSettings& settings, const SampledWork& work,
                        const fs::path& directory) {
  constexpr double margin = 1.2;
  const RateRange rates = rates_for(sampler, settings);
  const Stopwatch clock;
  profile::TraceSplitter counter(work.binaries);
  Samples samples;
  Exposure exposure;
  for (double rate = rates.first;;) {
    Run run(sampler, settings, work, rate, directory / fmt::format("run-{}", samples.runs + 1));
    const Repeat repeat = work.run_once(run);
    run.gather(samples, counter, exposure);
    samples.survey = counter.survey();
    const double missing = samples.survey.held_to(settings.min_density).shortfall();
    samples.dense = missing <= 1;
    const double allowance = settings.scale_limits ? allowance_for(work.binaries, samples.survey) : 1;
    if (samples.dense || repeat == Repeat::Pointless || samples.runs >= settings.max_runs * allowance ||
        clock.seconds() >= settings.max_seconds * allowance)
      return samples;
    rate = std::clamp(samples.exposure * (missing * margin - 1), rates.first, rates.highest);
  }
}

}  // namespace pgoloop::collect
