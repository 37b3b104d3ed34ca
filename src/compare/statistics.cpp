#include "pgoloop/compare/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace pgoloop::compare {
namespace {

constexpr double error_rate = 0.05;
// Instruction counts hardly vary, and would make a winner of any difference at all.
constexpr double least_difference = 0.001;

void insert_in_order(std::vector<double>& sorted, double value) {
  sorted.insert(std::ranges::upper_bound(sorted, value), value);
}

double median_of(const std::vector<double>& sorted) {
  return std::sqrt(sorted[(sorted.size() - 1) / 2] * sorted[sorted.size() / 2]);
}

// Whether so few heads refute a fair coin. The alternatives are weighted by Beta(2, 2).
bool refutes_fairness(std::size_t heads, std::size_t tosses) {
  const auto k = static_cast<double>(heads);
  const auto n = static_cast<double>(tosses);
  const double log_evidence =
      n * std::log(2) + std::log(6) + std::lgamma(k + 2) + std::lgamma(n - k + 2) - std::lgamma(n + 4);
  return 2 * heads < tosses && log_evidence >= -std::log(error_rate);
}

Verdict verdict_of(const Speed& speed) {
  if (!speed.interval || std::abs(std::log(speed.ratio)) < least_difference) return Verdict::Unclear;
  if (speed.interval->low > 1) return Verdict::Faster;
  return speed.interval->high < 1 ? Verdict::Slower : Verdict::Unclear;
}

bool is_settled(const Speed& speed, const RaceRules& rules) {
  if (!speed.interval) return false;
  const std::optional<double>& deciding = rules.deciding_ratio;
  if (deciding && speed.interval->low < *deciding && *deciding < speed.interval->high) return false;
  const double low = std::log(speed.interval->low);
  const double high = std::log(speed.interval->high);
  if (speed.verdict == Verdict::Unclear) return std::max(-low, high) <= rules.precision;
  return (high - low) / 2 <= std::max(rules.precision, std::abs(std::log(speed.ratio)) / 2);
}

}  // namespace

void Tally::add(double a_cost, double b_cost) {
  insert_in_order(a_costs_, a_cost);
  insert_in_order(b_costs_, b_cost);
  insert_in_order(ratios_, a_cost / b_cost);
  ++speed_.pairs;
  while (refutes_fairness(refuted_, speed_.pairs)) ++refuted_;
  if (refuted_ > 0) speed_.interval = {ratios_[refuted_ - 1], ratios_[speed_.pairs - refuted_]};
  speed_.ratio = median_of(ratios_);
  speed_.a_median = median_of(a_costs_);
  speed_.b_median = median_of(b_costs_);
  speed_.verdict = verdict_of(speed_);
}

Speed race(const std::function<double(Side)>& cost, const RaceRules& rules) {
  for (int round = 0; round < 2 * rules.warmup; ++round) cost(round % 2 == 0 ? Side::A : Side::B);
  std::mt19937_64 random(rules.seed);
  for (Tally tally;;) {
    const bool a_first = random() % 2 == 0;
    const double first = cost(a_first ? Side::A : Side::B);
    const double second = cost(a_first ? Side::B : Side::A);
    tally.add(a_first ? first : second, a_first ? second : first);
    Speed speed = tally.speed();
    if (is_settled(speed, rules)) return speed;
    speed.ran_out = speed.pairs >= rules.max_pairs || (rules.may_go_on && !rules.may_go_on(speed));
    if (speed.ran_out) return speed;
  }
}

}  // namespace pgoloop::compare
