#include "pgoloop/compare/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace pgoloop::compare {
namespace {

// Its speed wanders and jumps, runs have Pareto tails, and the second of a pair finds warm caches.
Speed race_on_a_noisy_machine(std::uint64_t seed, double cost_of_b,
                              std::optional<double> deciding_ratio = {}) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(1e-9, 1);
  double drift = 0;
  int runs = 0;
  const auto cost = [&](Side side) {
    drift += 0.02 * (uniform(random) - 0.5) + (uniform(random) < 0.01 ? uniform(random) - 0.5 : 0);
    const double tail = 0.03 * std::pow(uniform(random), -1 / 1.2);
    return (side == Side::B ? cost_of_b : 1) * std::exp(drift) * (1 + tail) * (++runs % 2 == 0 ? 0.98 : 1);
  };
  return race(cost, {.deciding_ratio = deciding_ratio, .max_pairs = 600, .seed = ~seed});
}

TEST(Race, EqualsGetAWinnerAtMostOnceInTwenty) {
  int winners = 0;
  for (int seed = 0; seed < 2000; ++seed)
    winners += race_on_a_noisy_machine(seed, 1).verdict != Verdict::Unclear ? 1 : 0;
  RecordProperty("winners", winners);
  EXPECT_LE(winners, 100);
}

TEST(Race, ItGoesOnUntilItIsClearOfTheDecidingRatio) {
  int clear_by_chance = 0;
  int clear = 0;
  for (int seed = 0; seed < 100; ++seed) {
    clear_by_chance += race_on_a_noisy_machine(seed, 1 / 1.04).interval->low >= 1.025 ? 1 : 0;
    clear += race_on_a_noisy_machine(seed, 1 / 1.04, 1.025).interval->low >= 1.025 ? 1 : 0;
  }
  EXPECT_LT(clear_by_chance, 50);
  EXPECT_GT(clear, 90);
}

TEST(Race, ADifferenceIsFoundAndIsInsideTheInterval) {
  int covered = 0;
  for (int seed = 0; seed < 400; ++seed) {
    const double cost_of_b = seed % 2 == 0 ? 1.1 : 0.95;
    const Speed speed = race_on_a_noisy_machine(seed, cost_of_b);
    ASSERT_EQ(speed.verdict, cost_of_b > 1 ? Verdict::Slower : Verdict::Faster) << seed;
    covered += speed.interval->low <= 1 / cost_of_b && 1 / cost_of_b <= speed.interval->high ? 1 : 0;
  }
  EXPECT_GE(covered, 380);
}

TEST(Race, TooFewPairsOrATinyDifferenceProveNothing) {
  const Speed hurried = race([](Side side) { return side == Side::A ? 2 : 1; }, {.max_pairs = 8});
  EXPECT_TRUE(hurried.verdict == Verdict::Unclear && !hurried.interval && hurried.ran_out &&
              hurried.ratio == 2);
  const Speed tiny = race([](Side side) { return side == Side::A ? 1.0001 : 1; }, {});
  EXPECT_TRUE(tiny.verdict == Verdict::Unclear && tiny.pairs == 9 && !tiny.ran_out);
}

}  // namespace
}  // namespace pgoloop::compare
