#include "bisect_judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench_side.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/support/stopwatch.hpp"
#include "pgoloop/workflows/bisect_search.hpp"

namespace pgoloop::workflows {
namespace {

constexpr int cannot_be_tested = 125;
constexpr int status_of_signals = 128;
// However slow the benchmark is, fewer give no interval.
constexpr std::size_t least_pairs = 9;

class ExitWatcher : public collect::Collector {
 public:
  void prepare(collect::Part, ProcessSpec& spec) override { spec.input = Input::Nothing; }
  void after_command(const Process*, const ProcessExit& ending) override { exit = ending; }

  ProcessExit exit;
};

// As for `git bisect run`, except that a crash or a hang is bad, and does not end the search.
TryVerdict verdict_of(const ProcessExit& exit) {
  constexpr std::array crashes = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
  if (exit.ok()) return TryVerdict::Good;
  if (exit.code == cannot_be_tested) return TryVerdict::Skipped;
  const int signal = exit.signal != 0 ? exit.signal : exit.code - status_of_signals;
  if (exit.timed_out || signal < 0 || std::ranges::count(crashes, signal) > 0) return TryVerdict::Bad;
  throw failure("the test " + exit.describe() + ", which ends a bisection",
                "have it exit with 0 for good, 1 to 124 for bad, or 125 if it cannot tell");
}

}  // namespace

void BuildJudge::test(const Subject& build, Try& result) {
  config::Config config = comparer_.config();
  config.bench = {.workload = {.command = *request_.test, .timeout = test_timeout_, .allow_failure = true}};
  const BenchContext context{comparer_.workspace(), config, comparer_.toolchain(), comparer_.store()};
  const BenchSide side(context, build, build_of(build));
  const collect::WorkloadPlace place = side.contender().place;
  ExitWatcher watcher;
  run_workload(config.bench.workload, place, watcher);
  result.verdict = verdict_of(watcher.exit);
  result.detail = "the test " + watcher.exit.describe();
  if (result.verdict != TryVerdict::Good) result.detail += "\n" + log_excerpt(place.log);
}

void BuildJudge::measure(const Subject& build, Try& result) {
  const auto verdict = [&](const SpeedReport& speed) {
    return verdict_on(speed, whole_ratio_, request_.least_share);
  };
  const auto is_undecided = [&](const compare::Speed& so_far) {
    if (!so_far.interval) return true;
    return verdict({.ratio = so_far.ratio, .interval = {{so_far.interval->low, so_far.interval->high}}}) ==
           TryVerdict::Unclear;
  };
  result.speed = comparer_.speed(good_, build, is_undecided);
  result.verdict = verdict(*result.speed);
}

std::optional<std::string> BuildJudge::compare_ends(const Subject& bad, std::optional<SpeedReport>& speed) {
  if (request_.test) {
    Try result;
    const Stopwatch clock;
    judge(good_, Care::Twice, result);
    if (result.verdict != TryVerdict::Good)
      return fmt::format("{} is not good: {}", good_.name, result.detail);
    // A wrong program may never end.
    constexpr double least_patience = 30;
    constexpr double slowest = 10;
    test_timeout_ = test_timeout_.value_or(least_patience + slowest * clock.seconds());
    judge(bad, Care::Twice, result);
    if (result.verdict != TryVerdict::Bad) return fmt::format("{} is not bad: {}", bad.name, result.detail);
    return std::nullopt;
  }
  compare::BenchSettings& bench = comparer_.config().bench;
  bench.min_pairs = least_pairs;
  if (!speed) speed = comparer_.speed(good_, bad);
  require_use_of_build(*speed);
  if (speed->verdict == compare::Verdict::Faster) return fmt::format("{} is the faster of the two", bad.name);
  if (speed->verdict == compare::Verdict::Unclear)
    return fmt::format("{} and {} do not differ measurably", good_.name, bad.name);
  whole_ratio_ = speed->ratio;
  // From here on a measurement ends when its verdict is clear, however small the slowdown is.
  bench.precision = 0;
  return std::nullopt;
}

void BuildJudge::judge(const Subject& build, Care care, Try& result) {
  constexpr int most_rounds = 4;
  std::optional<TryVerdict> earlier;
  for (int round = 0; round < most_rounds; ++round) {
    request_.test ? test(build, result) : measure(build, result);
    if (result.verdict == TryVerdict::Unclear) continue;
    if (care == Care::Once || earlier == result.verdict) return;
    if (earlier && request_.test) break;
    earlier = result.verdict;
  }
  result.verdict = TryVerdict::Unclear;
  result.detail = request_.test ? "the test does not always end alike" : "the benchmark is too noisy";
}

}  // namespace pgoloop::workflows
