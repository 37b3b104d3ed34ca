#include "pgoloop/inlining/advice.hpp"

#include <gtest/gtest.h>

namespace pgoloop::inlining {
namespace {

InlineDecision too_costly(const std::string& callee, int line, std::int64_t cost, std::uint64_t hotness) {
  return {
      .callee = callee, .line = line, .cost = cost, .threshold = 250, .hotness = hotness, .reason = "cost"};
}

TEST(Advice, CallsOfOneFunctionAddUpAndASmallCalleeComesFirst) {
  const auto suggestions =
      suggestions_for({too_costly("large", 1, 5000, 9000), too_costly("small", 2, 300, 1000),
                       too_costly("small", 3, 300, 2000)});
  ASSERT_EQ(suggestions.size(), 2U);
  EXPECT_EQ(suggestions.front().callee, "small");
  EXPECT_EQ(suggestions.front().hotness, 3000U);
  EXPECT_EQ(suggestions.front().line, 3);
  EXPECT_PRED2(contains, suggestions.front().fix, "-inline-threshold=301");
}

TEST(Advice, AColdCallGetsNoThresholdBelowTheUsualOne) {
  InlineDecision call = too_costly("small", 1, 45, 1000);
  call.threshold = 45;
  EXPECT_EQ(suggestions_for({call}).at(0).fix, "mark small __attribute__((always_inline))");
}

TEST(Advice, WhatIsHugeRareOrRecursiveIsLeftOut) {
  EXPECT_TRUE(suggestions_for({too_costly("huge", 1, 90'000, 9000),
                               too_costly("rare", 1, 300, 3),
                               {.callee = "walk", .hotness = 9000, .reason = "recursive"}})
                  .empty());
}

}  // namespace
}  // namespace pgoloop::inlining
