#include "pgoloop/compare/bench.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <random>

#include "pgoloop/collect/account.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/file_lock.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::compare {
namespace {

// With that of the children which they have waited for.
double cpu_seconds_of(const collect::ProcessIds& processes) {
  // After "PID (NAME) ", /proc/PID/stat has cutime and cstime here, in ticks.
  constexpr std::size_t first_field = 13;
  double seconds = 0;
  for (const pid_t process : processes) {
    const std::string stat = read_head(fmt::format("/proc/{}/stat", process), 1024);
    const Strings fields = split(stat.substr(stat.rfind(')') + 1), ' ');
    clockid_t clock = 0;
    timespec own = {};
    if (fields.size() < first_field + 2 || ::clock_getcpuclockid(process, &clock) != 0 ||
        ::clock_gettime(clock, &own) != 0)
      continue;
    const double ticks = std::stod(fields[first_field]) + std::stod(fields[first_field + 1]);
    seconds += static_cast<double>(own.tv_sec) + static_cast<double>(own.tv_nsec) / 1e9 +
               ticks / static_cast<double>(::sysconf(_SC_CLK_TCK));
  }
  return seconds;
}

// Counts in the programs that this process starts from now on. Closed if the CPU cannot.
Descriptor instruction_counter() {
  perf_event_attr event = {
      .type = PERF_TYPE_HARDWARE, .size = sizeof event, .config = PERF_COUNT_HW_INSTRUCTIONS};
  event.disabled = event.inherit = event.enable_on_exec = event.exclude_kernel = event.exclude_hv = 1;
  return Descriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

double cost_of(const Figure& figure, double value) {
  return figure.higher_is_better ? 1 / value : value;
}

Figure deciding_figure(const BenchSettings& settings) {
  if (settings.pattern.empty() && !settings.figures.empty()) return settings.figures.front();
  return {.pattern = settings.pattern, .higher_is_better = settings.higher_is_better};
}

// One run of one side.
class Meter : public collect::Collector {
 public:
  Meter(const BenchSettings& settings, const Contender& contender)
      : settings_(settings), contender_(contender) {
    if (settings.metric == "instructions") counter_ = instruction_counter();
    fs::create_directory(reports());
    fs::permissions(scratch_.path(), fs::perms(0711));
    if (account_) account_->take(reports());
    collect::WorkloadPlace place = contender.place;
    place.log = scratch_.path() / "log";
    place.keeps_log = false;
    try {
      run_workload(settings.workload, place, *this);
    } catch (const Error& error) {
      if (error.status() != ExitStatus::Failed || has_failed_) throw;
      throw failure(fmt::format("in the benchmark of {}, {}", contender.name, error.what()), error.hint());
    }
  }

  double cost() const {
    if (settings_.metric == "printed") return cost_in(deciding_figure(settings_));
    if (settings_.metric != "instructions") return std::max(used_, 1e-6);
    const double count = counter_ ? used_ : simulated();
    if (count == 0)
      throw failure("no instructions were counted\n" + log_excerpt(output()), "use another metric");
    return count;
  }

  const std::string& ending() const { return ending_; }

  double cost_in(const Figure& figure) const {
    return cost_of(figure, read_figure(figure, output(), contender_.name));
  }

  void prepare(collect::Part part, ProcessSpec& spec) override {
    if (part == collect::Part::Server) return;
    // The server's log may have numbers too.
    spec.log = output();
    spec.input = Input::Nothing;
    spec.linger_seconds = 0;
    if (settings_.metric != "instructions" || counter_) return;
    spec.argv.insert(spec.argv.begin(),
                     {"valgrind", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes", "--quiet",
                      "--vgdb=no", "--cachegrind-out-file=" + (reports() / "%p").string()});
  }

  void before_command(const Process* server) override { used_ = -reading(server); }

  void after_command(const Process* server, const ProcessExit& exit) override {
    used_ += reading(server);
    ending_ = exit.describe();
    has_failed_ = !exit.ok() && !settings_.workload.allow_failure;
    if (!has_failed_) return;
    throw failure(fmt::format("the benchmark {} on {}: {}\n{}", exit.describe(), contender_.name,
                              settings_.workload.command, log_excerpt(output())),
                  "fix it; it finds the programs in \"$PGOLOOP_BUILD\"" + contender_.place.advice());
  }

 private:
  fs::path output() const { return scratch_.path() / "output"; }
  fs::path reports() const { return scratch_.path() / "reports"; }

  // Of what is measured, from any start.
  double reading(const Process* server) const {
    if (settings_.metric == "cpu")
      return cpu_seconds_of_children() + (server != nullptr ? cpu_seconds_of(server->processes()) : 0);
    if (!counter_) return settings_.metric == "time" ? clock_.seconds() : 0;
    std::uint64_t count = 0;
    if (::read(counter_.get(), &count, sizeof count) != sizeof count)
      throw failure("the CPU's instruction counter gave nothing", "use another metric");
    return static_cast<double>(count);
  }

  double simulated() const {
    double count = 0;
    for (const fs::directory_entry& report : fs::directory_iterator(reports())) {
      const std::string tail = read_tail(report, 200);
      if (const std::size_t at = tail.rfind("summary:"); at != std::string::npos)
        count += std::strtod(&tail[at + 8], nullptr);
    }
    return count;
  }

  const BenchSettings& settings_;
  const Contender& contender_;
  std::optional<collect::Account> account_ = collect::account_for(settings_.workload.user);
  TemporaryDirectory scratch_{temporary_root(account_)};
  Descriptor counter_;
  Stopwatch clock_;
  double used_ = 0;
  std::string ending_;
  bool has_failed_ = false;
};

Speed in_own_unit(Speed speed, const Figure& figure) {
  speed.a_median = cost_of(figure, speed.a_median);
  speed.b_median = cost_of(figure, speed.b_median);
  return speed;
}

}  // namespace

bool uses_valgrind(const BenchSettings& settings) {
  return settings.metric == "instructions" && !instruction_counter();
}

void check_bench(const BenchSettings& settings) {
  index_of(settings.metric, metric_names, "metric");
  if (settings.metric != "printed" && (!settings.pattern.empty() || settings.higher_is_better))
    throw bad_input("pattern and higher_is_better are for a figure that the benchmark prints",
                    "set metric = \"printed\" under [bench]");
  if (settings.higher_is_better && settings.pattern.empty() && !settings.figures.empty())
    throw bad_input("higher_is_better under [bench] is not for its figures",
                    "set it in each figure's own table");
  check_pattern(settings.pattern);
  for (const Figure& figure : settings.figures) check_pattern(figure.pattern);
  const collect::Workload& workload = settings.workload;
  if (workload.server.empty() && !(workload.ready.empty() && workload.stop.empty()))
    throw bad_input("[bench] has ready or stop, but no server", "add the command that starts the server");
  if (!uses_valgrind(settings)) return;
  if (!workload.server.empty())
    throw bad_input(
        "this machine has no instruction counter, and valgrind cannot count a part of a server's life",
        "use another metric");
  if (!find_program("valgrind"))
    throw bad_input("this machine has no instruction counter, and valgrind is not on PATH",
                    "install valgrind, or use another metric");
}

Measurement measure(const BenchSettings& settings, const Contender& a, const Contender& b,
                    const BenchWatcher& watcher) {
  const auto alone = lock_machine(LockMode::Exclusive, watcher.on_wait);
  // For each side, a cost for each figure in each of its runs.
  std::map<Side, std::vector<std::vector<double>>> printed;
  std::string first_ending;
  const auto cost = [&](Side side) {
    const Contender& contender = side == Side::A ? a : b;
    const Meter meter(settings, contender);
    if (first_ending.empty()) first_ending = meter.ending();
    // A build that crashes early would look faster.
    if (meter.ending() != first_ending) {
      throw failure(fmt::format("the benchmark {} on {}, but its first run {}", meter.ending(),
                                contender.name, first_ending),
                    "even with allow_failure, all runs must end alike; see why this one did not");
    }
    std::vector<double>& costs = printed[side].emplace_back();
    for (const Figure& figure : settings.figures) costs.push_back(meter.cost_in(figure));
    return meter.cost();
  };
  const Stopwatch clock;
  const auto may_go_on = [&](const Speed& so_far) {
    return watcher.on_pair(so_far, clock.seconds()) &&
           (clock.seconds() < settings.budget_seconds || so_far.pairs < settings.min_pairs);
  };
  Measurement result{race(cost, {.warmup = settings.warmup_runs,
                                 .precision = settings.precision,
                                 .deciding_ratio = settings.deciding_ratio,
                                 .seed = std::random_device()(),
                                 .may_go_on = may_go_on})};
  if (settings.metric == "printed") result.speed = in_own_unit(result.speed, deciding_figure(settings));

  for (std::size_t figure = 0; figure < settings.figures.size(); ++figure) {
    Tally tally;
    for (std::size_t run = settings.warmup_runs; run < printed[Side::A].size(); ++run)
      tally.add(printed[Side::A][run][figure], printed[Side::B][run][figure]);
    result.figures.push_back(in_own_unit(tally.speed(), settings.figures[figure]));
  }
  return result;
}

}  // namespace pgoloop::compare
