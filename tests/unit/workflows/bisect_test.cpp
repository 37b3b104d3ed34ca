#include "pgoloop/workflows/bisect_search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "pgoloop/inlining/changed_calls.hpp"
#include "pgoloop/profile/mixer.hpp"

namespace pgoloop::workflows {
namespace {

class BisectSearch : public testing::Test {
 protected:
  TryVerdict truth(const ChangeSet& applied) const {
    const auto is_applied = [&](const ChangeSet& cause) { return std::ranges::includes(applied, cause); };
    return std::ranges::any_of(planted, is_applied) ? TryVerdict::Bad : TryVerdict::Good;
  }

  Causes search(std::size_t count, const JudgeChanges& judge = {}) {
    std::vector<double> heats;
    for (std::size_t i = 1; i <= count; ++i) heats.push_back(1 / std::pow(static_cast<double>(i), 1.5));
    tries = 0;
    Causes causes = find_causes(heats, [&](const ChangeSet& applied) {
      ++tries;
      return judge ? judge(applied) : truth(applied);
    });
    std::ranges::sort(causes.each);
    return causes;
  }

  std::vector<ChangeSet> planted;
  int tries = 0;
  std::mt19937 random{1};
};

TEST_F(BisectSearch, OneCauseTakesFewTriesAndAHotOneFewer) {
  for (int round = 0; round < 60; ++round) {
    const std::size_t count = 1 + random() % 600;
    planted = {{random() % count}};
    EXPECT_EQ(search(count).each, planted);
    EXPECT_LE(tries, std::log2(count) + 5);
  }
  planted = {{0}};
  search(1000);
  EXPECT_LE(tries, 5);
}

TEST_F(BisectSearch, JointAndIndependentCausesAreToldApart) {
  for (int round = 0; round < 60; ++round) {
    ChangeSet unused = all_but({}, 40);
    std::ranges::shuffle(unused, random);
    planted = std::vector<ChangeSet>(1 + random() % 3);
    for (ChangeSet& cause : planted) {
      for (std::size_t left = 1 + random() % 3; left > 0; --left, unused.pop_back())
        cause.push_back(unused.back());
      std::ranges::sort(cause);
    }
    std::ranges::sort(planted);
    const Causes causes = search(40);
    EXPECT_EQ(causes.each, planted);
    EXPECT_EQ(causes.end, SearchEnd::Explained);
  }
}

TEST_F(BisectSearch, OneWrongVerdictOnALargeSetBlamesNoInnocentChange) {
  for (int round = 0; round < 200; ++round) {
    planted = {{random() % 60}};
    const int wrong_try = 1 + round % 6;
    const Causes causes = search(60, [&](const ChangeSet& applied) {
      const bool errs = tries == wrong_try && applied.size() > max_changes_in_a_cause;
      return errs == (truth(applied) == TryVerdict::Bad) ? TryVerdict::Good : TryVerdict::Bad;
    });
    EXPECT_TRUE(causes.each.empty() || causes.each == planted) << round;
  }
}

TEST_F(BisectSearch, ItSaysWhyItFoundNothing) {
  const auto always = [](TryVerdict verdict) { return [verdict](const ChangeSet&) { return verdict; }; };
  EXPECT_EQ(search(9, always(TryVerdict::Bad)).end, SearchEnd::NoneIsBad);
  EXPECT_EQ(search(9, always(TryVerdict::Good)).end, SearchEnd::AllIsGood);
  EXPECT_EQ(search(9, always(TryVerdict::Unclear)).end, SearchEnd::Unclear);
  planted = {{1, 2, 3, 4, 5, 6}};
  const Causes causes = search(30);
  EXPECT_EQ(causes.end, SearchEnd::Spread);
  EXPECT_EQ(causes.suspects, all_but({}, 7));
}

TEST_F(BisectSearch, ASkippedTryIsSteppedAround) {
  planted = {{70}};
  const auto judge = [&](const ChangeSet& applied) {
    return tries == 2 ? TryVerdict::Skipped : truth(applied);
  };
  EXPECT_EQ(search(100, judge).each, planted);
}

TEST(BisectVerdict, AWideIntervalDecidesNothing) {
  const auto verdict = [](double ratio, double margin) {
    return verdict_on({.ratio = ratio, .interval = {{ratio - margin, ratio + margin}}}, 0.8, 0.25);
  };
  EXPECT_EQ(verdict(1, 0.03), TryVerdict::Good);
  EXPECT_EQ(verdict(0.9, 0.03), TryVerdict::Bad);
  EXPECT_EQ(verdict(1, 0.1), TryVerdict::Unclear);
  EXPECT_EQ(verdict(0.9, 0.1), TryVerdict::Unclear);
  EXPECT_NE(verdict(0.945, 0.01), TryVerdict::Unclear);
}

TEST(CommonScale, OneFunctionThatWentColdDoesNotMoveIt) {
  using Weights = std::pair<std::uint64_t, std::uint64_t>;
  const profile::Totals before = {{"hot", 9e6}, {"warm", 1e5}, {"mild", 5e4}, {"start", 1}, {"end", 1}};
  EXPECT_EQ(profile::common_scale(before, {{"hot", 1}, {"warm", 1e5}, {"mild", 5e4}}), Weights(1, 1));
  const profile::Totals longer = {{"hot", 9e7}, {"warm", 1e6}, {"mild", 5e5}, {"start", 1}, {"end", 1}};
  EXPECT_EQ(profile::common_scale(before, longer), Weights(10, 1));
  EXPECT_EQ(profile::common_scale(longer, before), Weights(1, 10));
}

TEST(ChangedCalls, TheOrderOfInliningIsNoChange) {
  const auto build =
      [](const std::vector<std::pair<std::string, std::vector<Frame>>>& calls) -> DecisionSource {
    return [calls](const DecisionVisitor& visit) {
      for (const auto& [callee, chain] : calls)
        visit({.inlined = true,
               .caller = chain.back().function,
               .callee = callee,
               .site = chain.front(),
               .chain = chain});
    };
  };
  const DecisionSource bottom_up =
      build({{"leaf", {{"middle", 1}}}, {"middle", {{"main", 2}}}, {"rare", {{"main", 3}}}});
  const DecisionSource top_down =
      build({{"middle.llvm.7", {{"main", 2}}}, {"leaf", {{"middle", 1}, {"main", 2}}}});
  const std::vector<inlining::ChangedCall> changes = inlining::changed_calls(bottom_up, top_down);
  ASSERT_EQ(changes.size(), 1);
  EXPECT_EQ(format_line(changes.front().line()),
            "cgscc: 'rare' will not be inlined into 'main' at callsite main:3:0;");
}

}  // namespace
}  // namespace pgoloop::workflows
