#include "pgoloop/collect/time_shares.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "code_kinds.hpp"
#include "pgoloop/sampler/times.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::collect {
namespace {

using sampler::ProgramTimes;

// Each stop costs the program some time in the kernel, so only runs at a low rate measure that. Linux counts
// it in hundredths of a second, so one short run can give any share.
constexpr int low_rate = 250;
constexpr double seconds_at_low_rate = 1;
constexpr std::array high_rates = {2500, 20'000, 20'000};
constexpr std::uint64_t enough_ticks = 1000;

class RecordedRun : public Collector {
 public:
  RecordedRun(fs::path pgoloop, int rate) : pgoloop_(std::move(pgoloop)), rate_(rate) {}

  void prepare(Part, ProcessSpec& spec) override {
    const fs::path& file = files_.emplace_back(scratch_.path() / std::to_string(files_.size()));
    spec.argv.insert(spec.argv.begin(), {pgoloop_, "record", "-o", "/dev/null", "--times", file, "--rate",
                                         std::to_string(rate_), "--depth", "2", "--until-all-exit", "--"});
  }

  std::vector<ProgramTimes> programs() const {
    std::vector<ProgramTimes> all;
    for (const fs::path& file : files_) {
      for (ProgramTimes& program : Document::parse(read_file(file)).as<std::vector<ProgramTimes>>())
        all.push_back(std::move(program));
    }
    return all;
  }

 private:
  fs::path pgoloop_;
  int rate_;
  TemporaryDirectory scratch_;
  std::vector<fs::path> files_;
};

// Of one workload. The ticks of each run are in the same proportions, whatever its rate.
struct Tally {
  TimeShares ticks;
  std::map<std::string, double> ticks_in_library;
  std::set<std::string> programs;  // that were seen to run code from the build's outputs
  // Of all programs, since one may be seen to do so only in a later run, at a higher rate.
  std::vector<ProgramTimes> timed;
  int timed_runs = 0;
  // By path and build id. A short workload has many runs, and a large file's symbols take long to read.
  std::map<std::pair<std::string, std::string>, CodeKinds> kinds_by_file;

  double seconds_a_run(double ProgramTimes::* mode) const {
    double seconds = 0;
    for (const ProgramTimes& program : timed) seconds += programs.contains(program.path) ? program.*mode : 0;
    return seconds / timed_runs;
  }

  const CodeKinds& kinds_in(const sampler::FileTicks& file, bool is_output) {
    const std::pair key(file.path, file.build_id);
    if (const auto known = kinds_by_file.find(key); known != kinds_by_file.end()) return known->second;
    std::vector<FunctionSymbol> functions = functions_in(file.path);
    if (functions.empty()) functions = exported_functions_in(file.path);
    CodeKinds kinds(fs::path(file.path).filename(), is_output, std::move(functions));
    return kinds_by_file.emplace(key, std::move(kinds)).first->second;
  }

  void add(const sampler::FileTicks& file, bool is_output) {
    const std::string name = fs::path(file.path).filename();
    const CodeKinds& kinds = kinds_in(file, is_output);
    for (const sampler::TicksAt& place : file.places) {
      const CodeKind kind = kinds.at(place.address);
      ticks[kind] += static_cast<double>(place.ticks);
      ticks.samples += place.ticks;
      if (kind == CodeKind::OtherLibraries) ticks_in_library[name] += static_cast<double>(place.ticks);
    }
  }
};

}  // namespace

const Strings& names_of(CodeKind) {
  static const Strings names = {"own",    "allocator", "c_runtime", "cxx_runtime", "other_libraries",
                                "loader", "kernel"};
  return names;
}

void TimeMeter::measure(const Workload& workload, const WorkloadPlace& place) {
  constexpr double shortest_time = 0.005;
  Tally tally;
  bool may_repeat = true;
  const auto is_output = [&](const sampler::FileTicks& file) { return build_ids_.contains(file.build_id); };
  const auto run_at = [&](int rate) {
    RecordedRun run(pgoloop_, rate);
    may_repeat = !run_workload(workload, place, run).read_standard_input;
    if (rate == low_rate) ++tally.timed_runs;
    for (const ProgramTimes& program : run.programs()) {
      if (rate == low_rate) tally.timed.push_back(program);
      if (std::ranges::any_of(program.files, is_output)) tally.programs.insert(program.path);
      if (!tally.programs.contains(program.path)) continue;
      seconds_.peak_memory_bytes = std::max(seconds_.peak_memory_bytes, program.peak_memory_bytes);
      for (const sampler::FileTicks& file : program.files) tally.add(file, is_output(file));
    }
  };
  const Stopwatch clock;
  run_at(low_rate);
  while (may_repeat && clock.seconds() < seconds_at_low_rate) run_at(low_rate);
  for (const int rate : high_rates) {
    if (may_repeat && tally.ticks.samples < enough_ticks) run_at(rate);
  }
  seconds_.commands.push_back(workload.command);
  if (tally.ticks.samples == 0) return;
  const double user_seconds = std::max(tally.seconds_a_run(&ProgramTimes::user_seconds), shortest_time);
  const double seconds_a_tick = workload.weight * user_seconds / static_cast<double>(tally.ticks.samples);
  for (std::size_t kind = 0; kind < code_kinds; ++kind)
    seconds_.shares.at(kind) += tally.ticks.shares.at(kind) * seconds_a_tick;
  for (const auto& [library, ticks] : tally.ticks_in_library)
    seconds_in_library_[library] += ticks * seconds_a_tick;
  seconds_[CodeKind::Kernel] += workload.weight * tally.seconds_a_run(&ProgramTimes::kernel_seconds);
  seconds_.samples += tally.ticks.samples;
}

TimeShares TimeMeter::shares() const {
  if (seconds_.samples == 0) {
    throw bad_input("no time was spent in the build's outputs by: " + join(seconds_.commands, "; "),
                    R"(run the programs from "$PGOLOOP_BUILD", and give them more to do)");
  }
  TimeShares result = seconds_;
  const double total = std::accumulate(result.shares.begin(), result.shares.end(), 0.0);
  for (double& share : result.shares) share /= total;
  const auto busiest =
      std::ranges::max_element(seconds_in_library_, {}, [](const auto& entry) { return entry.second; });
  if (busiest != seconds_in_library_.end()) result.busiest_library = busiest->first;
  return result;
}

}  // namespace pgoloop::collect
