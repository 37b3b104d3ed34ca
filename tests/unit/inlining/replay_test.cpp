#include "pgoloop/inlining/replay.hpp"

#include <gtest/gtest.h>

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::inlining {
namespace {

InlineDecision inlined(const std::string& callee, const std::vector<Frame>& chain) {
  return {.inlined = true,
          .caller = chain.back().function,
          .callee = callee,
          .site = chain.front(),
          .chain = chain,
          .reason = "cost"};
}

DecisionSource build_that_made(const std::vector<InlineDecision>& decisions) {
  return [decisions](const DecisionVisitor& visit) {
    for (const InlineDecision& decision : decisions) visit(decision);
  };
}

Replay replay_of(const InlineDecision& decision, ReplayMode mode, ReplayScope scope = ReplayScope::Function,
                 std::optional<ProfileKind> profile = std::nullopt) {
  return {{replay_line(decision)}, {{mode, scope}, {mode, scope}}, profile};
}

std::string prelink_file(const Replay& replay, const std::string& inliner = "cgscc") {
  return replay.render().files.at(shim::replay_file_name("prelink", inliner, ""));
}

ReplayStatus status_of(const Replay& replay) {
  return replay.results().at(0).status;
}

const InlineDecision leaf_into_middle = inlined("leaf", {{"middle", 1, 3}});
const InlineDecision middle_into_main = inlined("middle", {{"main", 2, 5}});
const InlineDecision copy_of_leaf_into_main = inlined("leaf", {{"middle", 1, 3}, {"main", 2, 5}});

TEST(Replay, ADecisionThatTheBuildRepeatsIsAppliedInOneRound) {
  Replay replay = replay_of(leaf_into_middle, ReplayMode::Strict);
  EXPECT_FALSE(replay.needs_reference());
  EXPECT_PRED2(contains, prelink_file(replay), "'leaf' inlined into 'middle' at callsite middle:1:3;");
  EXPECT_FALSE(replay.review(build_that_made({leaf_into_middle}), {}));
  EXPECT_EQ(status_of(replay), ReplayStatus::Applied);
}

TEST(Replay, ACallThatIsGoneIsUnmatched) {
  Replay replay = replay_of(leaf_into_middle, ReplayMode::Positive);
  EXPECT_FALSE(replay.review(build_that_made({middle_into_main}), {}));
  EXPECT_EQ(status_of(replay), ReplayStatus::Unmatched);
}

TEST(Replay, ANewSuffixIsLearntForTheNextRound) {
  Replay replay = replay_of(leaf_into_middle, ReplayMode::Positive);
  InlineDecision refused = inlined("leaf.llvm.123", leaf_into_middle.chain);
  refused.inlined = false;
  EXPECT_TRUE(replay.review(build_that_made({refused}), {}));
  EXPECT_PRED2(contains, prelink_file(replay), "'leaf.llvm.123' inlined into 'middle'");
}

TEST(Replay, AForbiddenCallIsAlsoForbiddenWhereItsFunctionIsInlined) {
  Replay replay = replay_of(leaf_into_middle, ReplayMode::Negative);
  ASSERT_TRUE(replay.needs_reference());
  replay.learn_reference(build_that_made({leaf_into_middle, middle_into_main}), {});
  EXPECT_PRED2(contains, prelink_file(replay),
               "'leaf' will not be inlined into 'main' at callsite middle:1:3 @ main:2:5;");
}

TEST(Replay, ALeakIsBrokenAndThenStopped) {
  Replay replay = replay_of(leaf_into_middle, ReplayMode::Negative);
  replay.learn_reference(build_that_made({leaf_into_middle}), {});
  EXPECT_TRUE(replay.review(build_that_made({middle_into_main, copy_of_leaf_into_main}), {}));
  EXPECT_EQ(status_of(replay), ReplayStatus::Broken);
  EXPECT_FALSE(replay.review(build_that_made({middle_into_main}), {}));
  EXPECT_EQ(status_of(replay), ReplayStatus::Applied);
}

TEST(Replay, ALeakThatOneReplayMetIsStoppedInTheFirstRoundOfTheNext) {
  Replay::Lessons lessons;
  Replay first = replay_of(leaf_into_middle, ReplayMode::Negative);
  EXPECT_FALSE(first.recall(lessons));
  first.review(build_that_made({middle_into_main, copy_of_leaf_into_main}), {});
  first.add_to(lessons);

  Replay next = replay_of(leaf_into_middle, ReplayMode::Negative);
  EXPECT_TRUE(next.recall(lessons));
  EXPECT_PRED2(contains, prelink_file(next), "at callsite middle:1:3 @ main:2:5;");
  EXPECT_FALSE(next.review(build_that_made({middle_into_main}), {}));
  EXPECT_EQ(status_of(next), ReplayStatus::Applied);
}

TEST(Replay, AlwaysInlineOverridesAForbiddingLine) {
  Replay replay = replay_of(leaf_into_middle, ReplayMode::Negative);
  InlineDecision forced = leaf_into_middle;
  forced.reason = "always-inline";
  EXPECT_FALSE(replay.review(build_that_made({forced}), {}));
  EXPECT_EQ(status_of(replay), ReplayStatus::Overridden);
}

TEST(Replay, StrictReplayOfAFunctionLeavesOtherCallersFree) {
  Replay replay = replay_of(leaf_into_middle, ReplayMode::Strict);
  replay.review(build_that_made({leaf_into_middle, middle_into_main}), {});
  EXPECT_TRUE(replay.unlisted().empty());
}

TEST(Replay, StrictReplayOfAModuleFreezesEachCallerThatItMeets) {
  Replay replay = replay_of(leaf_into_middle, ReplayMode::Strict, ReplayScope::Module, ProfileKind::Ir);
  EXPECT_TRUE(replay.review(build_that_made({leaf_into_middle, middle_into_main}), {}));
  EXPECT_EQ(replay.unlisted().size(), 1);
  EXPECT_PRED2(contains, prelink_file(replay), "will not be inlined into 'main'");
  // The profile was counted after the early inliner, so that one stays free.
  EXPECT_EQ(prelink_file(replay, "early"), "");
}

TEST(Replay, TheLoadersLinesGoToTheOtherInlinerWithoutSamples) {
  InlineDecision by_loader = leaf_into_middle;
  by_loader.inliner = Inliner::Loader;
  const Replay replay = replay_of(by_loader, ReplayMode::Positive);
  EXPECT_FALSE(replay.render().loader);
  EXPECT_PRED2(contains, prelink_file(replay), "'leaf' inlined");
}

}  // namespace
}  // namespace pgoloop::inlining
