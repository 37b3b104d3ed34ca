#include "pgoloop/compare/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace pgoloop::compare {
namespace {

constexpr double error_rate = 0.05;
// Instruction counts hardly vary, and would make a winner of any difference at all.
constexpr double least_difference = 0.001;

class Sorted {
 public:
  void add(double value) { values_.insert(std::ranges::upper_bound(values_, value), value); }
  double median() const { return std::sqrt(values_[(values_.size() - 1) / 2] * values_[values_.size() / 2]); }
  const std::vector<double>& values() const { return values_; }

 private:
  std::vector<double> values_;
};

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

bool is_settled(const Speed& speed, double precision) {
  if (!speed.interval) return false;
  const double low = std::log(speed.interval->low);
  const double high = std::log(speed.interval->high);
  if (speed.verdict == Verdict::Unclear) return std::max(-low, high) <= precision;
  return (high - low) / 2 <= std::max(precision, std::abs(std::log(speed.ratio)) / 2);
}

}  // namespace

Speed race(const std::function<double(Side)>& cost, const RaceRules& rules) {
  for (int round = 0; round < 2 * rules.warmup; ++round) cost(round % 2 == 0 ? Side::A : Side::B);
  std::mt19937_64 random(rules.seed);
  Sorted a_costs;
  Sorted b_costs;
  Sorted ratios;
  // The ratios at each end that are outside the interval, plus one.
  std::size_t refuted = 0;
  for (Speed speed;;) {
    const bool a_first = random() % 2 == 0;
    const double first = cost(a_first ? Side::A : Side::B);
    const double second = cost(a_first ? Side::B : Side::A);
    a_costs.add(a_first ? first : second);
    b_costs.add(a_first ? second : first);
    ratios.add(a_first ? first / second : second / first);

    ++speed.pairs;
    while (refutes_fairness(refuted, speed.pairs)) ++refuted;
    if (refuted > 0) speed.interval = {ratios.values()[refuted - 1], ratios.values()[speed.pairs - refuted]};
    speed.ratio = ratios.median();
    speed.a_median = a_costs.median();
    speed.b_median = b_costs.median();
    speed.verdict = verdict_of(speed);
    if (is_settled(speed, rules.precision)) return speed;
    speed.ran_out = speed.pairs >= rules.max_pairs || (rules.may_go_on && !rules.may_go_on(speed));
    if (speed.ran_out) return speed;
  }
}

}  // namespace pgoloop::compare
