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

struct Entry {
  Candidate candidate;
  std::optional<Trial> trial;
  TrialReport report;
};

bool may_still_win(const compare::Speed& so_far) {
  const bool surely_gains_too_little = so_far.interval && so_far.interval->high < 1 + least_gain;
  const bool is_clearly_behind = so_far.pairs >= 15 && so_far.ratio < 0.98;
  return !surely_gains_too_little && !is_clearly_behind;
}

class Search {
 public:
  Search(Laboratory& laboratory, const Trial& start, const SearchRules& rules)
      : laboratory_(laboratory), rules_(rules), longest_build_(start.build_seconds) {
    entries_.push_back({.trial = start, .report = {.outcome = TrialOutcome::Start, .estimate = 1}});
  }

  SearchResult run() {
    for (const Step& step : all_steps()) {
      const bool is_wanted = rules_.steps.empty() || std::ranges::count(rules_.steps, step.name) > 0;
      if (is_wanted && best().candidate.can_use(step)) try_step(step);
    }
    const std::optional<SpeedReport> confirmation = confirm();
    if (is_too_large(*best().trial)) {
      throw refusal(
          fmt::format("instr has {} of code, which is over the limit, and nothing smaller was faster",
                      format_bytes(best().trial->code_bytes)),
          "raise the limit");
    }
    best().report.outcome = TrialOutcome::Winner;
    const TuningReport report{
        .winner = best().candidate.name(), .confirmation = confirmation, .candidates = ranking()};
    return {best().candidate, *best().trial, report};
  }

 private:
  Entry& best() { return entries_[best_]; }
  const Trial& start() const { return *entries_.front().trial; }

  // The winner is built once more at the end, so there must be time for that too.
  bool has_time_for(const Step& step) {
    const int builds = step.retrains || best().candidate.always_retrains() ? 3 : 1;
    const double needed = (builds + 1) * longest_build_;
    return laboratory_.seconds_spent() + needed <=
           (1 - for_each_look - for_confirming) * rules_.budget_seconds;
  }

  bool is_too_large(const Trial& trial) const {
    if (rules_.max_code_bytes && trial.code_bytes > *rules_.max_code_bytes) return true;
    if (!rules_.max_size_growth) return false;
    return static_cast<double>(trial.code_bytes) >
           (1 + *rules_.max_size_growth) * static_cast<double>(start().code_bytes);
  }

  TrialOutcome look_at(Entry& entry, const Step& step) {
    const Trial& rival = *best().trial;
    const bool retrains = step.retrains || entry.candidate.always_retrains();
    entry.trial = laboratory_.build(entry.candidate, retrains ? std::nullopt : best().trial);
    longest_build_ = std::max(longest_build_, entry.trial->build_seconds);
    if (is_too_large(*entry.trial)) return TrialOutcome::TooLarge;

    std::optional<SpeedReport> speed = laboratory_.earlier_look(rival, *entry.trial);
    if (!speed)
      speed = laboratory_.measure(rival, *entry.trial, for_each_look * rules_.budget_seconds, may_still_win);
    entry.report.speed = speed;
    entry.report.estimate = *best().report.estimate * speed->ratio;
    return speed->ratio >= 1 + least_gain ? TrialOutcome::Kept : TrialOutcome::Dropped;
  }

  void try_step(const Step& step) {
    Entry entry{.candidate = best().candidate.with(step), .report = {.outcome = TrialOutcome::NoTime}};
    if (has_time_for(step)) {
      laboratory_.announce(entry.candidate);
      try {
        entry.report.outcome = look_at(entry, step);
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
    SpeedReport speed =
        laboratory_.measure(start(), *best().trial, for_confirming * rules_.budget_seconds, {});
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
  const SearchRules& rules_;
  double longest_build_;
  std::vector<Entry> entries_;
  std::size_t best_ = 0;
};

}  // namespace

SearchResult search(Laboratory& laboratory, const Trial& start, const SearchRules& rules) {
  return Search(laboratory, start, rules).run();
}

}  // namespace pgoloop::workflows
