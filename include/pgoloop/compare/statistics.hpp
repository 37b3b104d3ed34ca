// Which of two things is faster, on a machine whose noise drifts and has outliers.
//
// The two run in pairs, in random order, so under "no difference" each pair is a coin toss whatever
// the noise is like. The interval is for the median ratio, from a sign test whose beta-binomial
// mixture is a martingale: it holds however often it is looked at, so stopping early is honest.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "pgoloop/support/text.hpp"

namespace pgoloop::compare {

enum class Side { A, B };
enum class Verdict { Faster, Slower, Unclear };
inline const Strings& names_of(Verdict) {
  static const Strings names = {"faster", "slower", "unclear"};
  return names;
}

// Ratios are A's cost over B's: above 1, B is faster.
struct Interval {
  double low = 0;
  double high = 0;
};

struct Speed {
  Verdict verdict = Verdict::Unclear;
  double ratio = 1;
  std::optional<Interval> interval;  // 95%; absent with too few pairs
  std::size_t pairs = 0;
  bool ran_out = false;  // of budget, before the answer was clear
  double a_median = 0;
  double b_median = 0;
};

// Sums up the pairs so far.
class Tally {
 public:
  // Each is a positive number, of which less is better.
  void add(double a_cost, double b_cost);
  const Speed& speed() const { return speed_; }

 private:
  // Each in rising order.
  std::vector<double> a_costs_;
  std::vector<double> b_costs_;
  std::vector<double> ratios_;
  // The ratios at each end that are outside the interval, plus one.
  std::size_t refuted_ = 0;
  Speed speed_;
};

struct RaceRules {
  int warmup = 1;
  // Enough is known once the ratio is pinned down this closely, or to half the difference.
  double precision = 0.01;
  // If the caller acts on which side of this the ratio lies, the race goes on while the interval holds it.
  std::optional<double> deciding_ratio;
  std::size_t max_pairs = 10'000;
  std::uint64_t seed = 0;
  // Asked after each pair.
  std::function<bool(const Speed& so_far)> may_go_on;
};

// `cost` runs one side once, and gives a positive number of which less is better.
Speed race(const std::function<double(Side)>& cost, const RaceRules& rules);

}  // namespace pgoloop::compare
