#include "pgoloop/workflows/tune_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/sorting.hpp"

namespace pgoloop::workflows {
namespace {

// Shares of the budget.
constexpr double for_each_look = 0.03;
constexpr double for_confirming = 0.12;
// A step stays if it seems to gain this much. Proof would take too long, and a wrong guess costs little.
constexpr double least_gain = 0.005;
// Of a step's promise.
constexpr double worth_a_build = 0.002;
constexpr double worth_asking_for = 0.02;
// A step that did this well on an earlier best may win on a later one.
constexpr double close_enough = 0.99;

struct Entry {
  Candidate candidate;
  std::optional<Trial> trial;
  TrialReport report;
  std::vector<const Step*> added;  // to its rival
  std::size_t rival = 0;

  bool retrains() const { return candidate.always_retrains() || std::ranges::any_of(added, &Step::retrains); }

  double ratio_after_handicaps() const {
    double ratio = report.speed->ratio;
    for (const Step* step : added) ratio -= step->handicap;
    return ratio;
  }
};

class Search {
 public:
  Search(Laboratory& laboratory, const Trial& start, const ProgramFacts& facts, const SearchRules& rules)
      : laboratory_(laboratory), facts_(facts), rules_(rules), longest_build_(start.build_seconds) {
    entries_.push_back({.trial = start, .report = {.outcome = TrialOutcome::Start, .estimate = 1}});
    if (facts.time) best().report.peak_memory_bytes = facts.time->peak_memory_bytes;
  }

  SearchResult run() {
    for (const Step* step : likeliest_first(facts_)) consider(*step);
    const std::vector<Entry> first_round = entries_;
    try_small_gains_together(first_round);
    try_close_ones_again(first_round);
    const std::optional<SpeedReport> confirmation = confirm();
    if (is_too_large(*best().trial)) {
      throw refusal(
          fmt::format("instr has {} of code, which is over the limit, and nothing smaller was faster",
                      format_bytes(best().trial->code_bytes)),
          "raise the limit");
    }
    best().report.outcome = TrialOutcome::Winner;
    if (!best().report.peak_memory_bytes)
      best().report.peak_memory_bytes = laboratory_.peak_memory_bytes(*best().trial);
    const TuningReport report{.winner = best().candidate.name(),
                              .confirmation = confirmation,
                              .candidates = ranking(),
                              .time = facts_.time,
                              .advice = advice_};
    return {best().candidate, *best().trial, report};
  }

 private:
  Entry& best() { return entries_[best_]; }
  const Trial& start() const { return *entries_.front().trial; }

  // The winner is built once more at the end, so there must be time for that too.
  bool has_time_for(const Entry& entry) {
    const int builds = entry.retrains() ? 3 : 1;
    const double building = (builds + 1) * longest_build_;
    // A slow benchmark takes more than its share, since a measurement needs several runs.
    const double looking = std::max(longest_look_, for_each_look * rules_.budget_seconds);
    const double confirming = std::max(longest_look_, for_confirming * rules_.budget_seconds);
    return laboratory_.seconds_spent() + building + looking + confirming <= rules_.budget_seconds;
  }

  SpeedReport look(const Trial& rival, const Trial& trial) {
    if (const std::optional<SpeedReport> earlier = laboratory_.earlier_look(rival, trial)) return *earlier;
    const double started = laboratory_.seconds_spent();
    SpeedReport speed =
        laboratory_.measure(rival, trial, for_each_look * rules_.budget_seconds, may_still_win);
    longest_look_ = std::max(longest_look_, laboratory_.seconds_spent() - started);
    return speed;
  }

  bool is_too_large(const Trial& trial) const {
    if (rules_.max_code_bytes && trial.code_bytes > *rules_.max_code_bytes) return true;
    if (!rules_.max_size_growth) return false;
    return static_cast<double>(trial.code_bytes) >
           (1 + *rules_.max_size_growth) * static_cast<double>(start().code_bytes);
  }

  TrialOutcome look_at(Entry& entry) {
    const Trial& rival = *best().trial;
    entry.trial = laboratory_.build(entry.candidate, entry.retrains() ? std::nullopt : best().trial);
    longest_build_ = std::max(longest_build_, entry.trial->build_seconds);
    if (is_too_large(*entry.trial)) return TrialOutcome::TooLarge;

    entry.report.speed = look(rival, *entry.trial);
    if (std::ranges::any_of(entry.added, &Step::is_runtime))
      entry.report.peak_memory_bytes = laboratory_.peak_memory_bytes(*entry.trial);
    entry.report.estimate = *best().report.estimate * entry.report.speed->ratio;
    return entry.ratio_after_handicaps() >= 1 + least_gain ? TrialOutcome::Kept : TrialOutcome::Dropped;
  }

  void consider(const Step& step) {
    const bool is_named = std::ranges::count(rules_.steps, step.name) > 0;
    if (!rules_.steps.empty() && !is_named) return;
    const auto leave_out = [&](TrialOutcome outcome, const std::string& why) {
      entries_.push_back(
          {.candidate = best().candidate.with(step), .report = {.outcome = outcome, .why = why}});
    };
    if (!best().candidate.can_use(step)) {
      if (!is_named) return;
      return leave_out(TrialOutcome::Refused, step.needs == Needs::Samples
                                                  ? "it is of use only once the step csspgo has won"
                                                  : "it is of no use with csspgo, which has won");
    }
    const double gain = step.likely_gain(facts_);
    if (!is_named && gain < worth_a_build) return leave_out(TrialOutcome::Unlikely, "");
    if (facts_.obstacles.contains(step.name))
      return leave_out(TrialOutcome::Refused, facts_.obstacles.at(step.name));
    if (!step.is_runtime || rules_.allows_runtime) return try_steps({&step});
    leave_out(TrialOutcome::NotAllowed, "");
    if (facts_.time && gain >= worth_asking_for) {
      advice_.push_back(
          fmt::format("By where the time goes, {} may gain about {:.0f}%. It changes what is shipped, so it "
                      "needs --allow runtime.",
                      step.name, 100 * gain));
    }
  }

  // Its step, if that lost with at least this speed and can still be added.
  const Step* near_miss(const Entry& entry, double least_ratio) {
    if (entry.report.outcome != TrialOutcome::Dropped || entry.ratio_after_handicaps() < least_ratio)
      return nullptr;
    const Step* step = entry.added.front();
    const auto is_in_its_place = [&](const Step* kept) {
      return kept == step || (!step->family.empty() && kept->family == step->family);
    };
    return best().candidate.can_use(*step) && std::ranges::none_of(best().candidate.steps, is_in_its_place)
               ? step
               : nullptr;
  }

  void try_small_gains_together(const std::vector<Entry>& first_round) {
    std::vector<const Step*> steps;
    for (const Entry& entry : first_round) {
      const Step* step = near_miss(entry, 1 + least_gain / 5);
      if (step != nullptr && !step->retrains) steps.push_back(step);
    }
    if (steps.size() > 1) try_steps(steps);
  }

  void try_close_ones_again(std::vector<Entry> first_round) {
    stable_sort_by(first_round, std::greater<>(),
                   [](const Entry& entry) { return entry.report.speed ? entry.report.speed->ratio : 0; });
    for (const Entry& entry : first_round) {
      const Step* step = near_miss(entry, close_enough);
      if (step != nullptr && entry.rival != best_) try_steps({step});
    }
  }

  void try_steps(const std::vector<const Step*>& steps) {
    Entry entry{.candidate = best().candidate,
                .report = {.outcome = TrialOutcome::NoTime},
                .added = steps,
                .rival = best_};
    for (const Step* step : steps) entry.candidate = entry.candidate.with(*step);
    const auto is_the_same = [&](const Entry& other) {
      return other.candidate.name() == entry.candidate.name();
    };
    if (std::ranges::any_of(entries_, is_the_same)) return;
    if (has_time_for(entry)) {
      laboratory_.announce(entry.candidate);
      try {
        entry.report.outcome = look_at(entry);
      } catch (const Error& error) {
        if (error.status() >= ExitStatus::Interrupted) throw;
        entry.report.outcome = TrialOutcome::Failed;
        entry.report.why = error.what();
      }
    }
    if (entry.report.outcome == TrialOutcome::Kept) best_ = entries_.size();
    entries_.push_back(entry);
  }

  // Falls back to the start unless the best is clearly faster. Nothing if no step was kept.
  std::optional<SpeedReport> confirm() {
    if (best_ == 0) return std::nullopt;
    SpeedReport speed = laboratory_.confirm(start(), *best().trial, for_confirming * rules_.budget_seconds);
    const bool is_convincing =
        speed.verdict == compare::Verdict::Faster && speed.low() >= 1 + rules_.min_gain;
    if (!is_convincing) {
      best().report.outcome = TrialOutcome::NotConfirmed;
      best_ = 0;
    }
    return speed;
  }

  std::vector<TrialReport> ranking() const {
    std::vector<TrialReport> reports;
    for (const Entry& entry : entries_) {
      TrialReport& report = reports.emplace_back(entry.report);
      report.name = entry.candidate.name();
      if (!entry.trial) continue;
      report.generation = entry.trial->generation;
      report.code_bytes = entry.trial->code_bytes;
    }
    stable_sort_by(reports, std::greater<>(), [](const TrialReport& report) {
      return std::pair(report.outcome == TrialOutcome::Winner, report.estimate.value_or(0));
    });
    return reports;
  }

  Laboratory& laboratory_;
  const ProgramFacts& facts_;
  const SearchRules& rules_;
  Strings advice_;
  double longest_build_;
  double longest_look_ = 0;
  std::vector<Entry> entries_;
  std::size_t best_ = 0;
};

}  // namespace

bool may_still_win(const compare::Speed& so_far) {
  if (!so_far.interval) return true;
  const bool surely_gains_too_little = so_far.interval->high < 1 + least_gain;
  // On a noisy machine, the first pairs often show a loss that is none.
  const bool is_clearly_behind = so_far.pairs >= 15 && so_far.ratio < 0.98 && so_far.interval->high < 1.02;
  return !surely_gains_too_little && !is_clearly_behind;
}

SearchResult search(Laboratory& laboratory, const Trial& start, const ProgramFacts& facts,
                    const SearchRules& rules) {
  return Search(laboratory, start, facts, rules).run();
}

}  // namespace pgoloop::workflows
