#include <gtest/gtest.h>

#include <algorithm>

#include "pgoloop/workflows/tune_search.hpp"

namespace pgoloop::workflows {
namespace {

// A world in which each step has a known effect, and effects multiply.
class FakeLaboratory : public Laboratory {
 public:
  std::map<std::string, double> gains;
  std::map<std::string, double> growth;
  std::map<std::string, Error> failures;
  double luck = 1;  // of every look but the last, which confirms
  ProgramFacts facts;
  std::map<std::string, double> gains_of_whole;  // by candidate, on top of its steps'
  double on_other_workload = 1;
  double seconds_to_measure = 0;
  Strings built;
  Strings trained;  // the candidates that were not given a profile

  SearchResult search(const SearchRules& rules) {
    return workflows::search(*this, build({}, {}), facts, rules);
  }

  Trial build(const Candidate& candidate, const std::optional<Trial>& with_profile_of) override {
    seconds_ += build_seconds;
    if (!with_profile_of) trained.push_back(candidate.name());
    built.push_back(candidate.name());
    double speed = gains_of_whole.contains(candidate.name()) ? gains_of_whole.at(candidate.name()) : 1;
    double bytes = 1000;
    for (const std::string& part : split(candidate.name(), '+')) {
      if (failures.contains(part)) throw Error(failures.at(part));
      if (gains.contains(part)) speed *= gains.at(part);
      if (growth.contains(part)) bytes *= growth.at(part);
    }
    speeds_.push_back(speed);
    return {static_cast<GenerationId>(speeds_.size() - 1), static_cast<std::uint64_t>(bytes), build_seconds};
  }

  SpeedReport measure(const Trial& a, const Trial& b, double, const Judge& judge) override {
    seconds_ += seconds_to_measure;
    double ratio = speeds_.at(number(b.generation)) / speeds_.at(number(a.generation));
    ratio *= judge ? luck : on_other_workload;
    return {.verdict = ratio > 1.002 ? compare::Verdict::Faster : compare::Verdict::Unclear,
            .ratio = ratio,
            .interval = {{ratio - 0.002, ratio + 0.002}}};
  }

  SpeedReport confirm(const Trial& a, const Trial& b, double seconds) override {
    return measure(a, b, seconds, {});
  }
  std::optional<std::uint64_t> peak_memory_bytes(const Trial& trial) override {
    return 100 + number(trial.generation);
  }
  std::optional<SpeedReport> earlier_look(const Trial&, const Trial&) override { return std::nullopt; }
  double seconds_spent() const override { return seconds_; }
  void announce(const Candidate&) override {}

 private:
  static constexpr double build_seconds = 10;

  std::vector<double> speeds_;
  double seconds_ = 0;
};

TrialReport report_of(const SearchResult& result, const std::string& name) {
  const auto found = std::ranges::find(result.report.candidates, name, &TrialReport::name);
  if (found == result.report.candidates.end()) throw failure(name + " was not tried");
  return *found;
}

TEST(Search, StepsThatGainAreKeptOnTopOfEachOther) {
  FakeLaboratory world;
  world.gains = {{"savings", 1.03}, {"inline-more", 0.97}, {"bolt", 1.02}};
  const SearchResult result = world.search({});
  EXPECT_EQ(result.report.winner, "instr+savings+bolt");
  EXPECT_EQ(result.report.candidates.front().name, result.report.winner);
  EXPECT_DOUBLE_EQ(result.report.confirmation->ratio, 1.03 * 1.02);
  EXPECT_EQ(report_of(result, "instr+savings+inline-more").outcome, TrialOutcome::Dropped);
}

TEST(Search, AWinnerThatWasOnlyLuckyIsNotConfirmed) {
  FakeLaboratory world;
  world.luck = 1.05;
  const SearchResult result = world.search({.steps = {"savings"}});
  EXPECT_EQ(result.report.winner, "instr");
  EXPECT_EQ(report_of(result, "instr+savings").outcome, TrialOutcome::NotConfirmed);
}

TEST(Search, OnlyAnotherRecipeTrainsAgain) {
  FakeLaboratory world;
  world.search({.steps = {"savings", "csspgo", "bolt"}});
  EXPECT_EQ(world.trained, (Strings{"instr", "csspgo"}));
}

TEST(Search, SwitchingToSamplesDropsTheStepsForCounts) {
  FakeLaboratory world;
  world.gains = {{"savings", 1.02}, {"csspgo", 1.1}, {"ext-tsp", 1.5}};
  EXPECT_EQ(world.search({}).report.winner, "csspgo");
}

TEST(Search, SwitchingToASecondRoundKeepsThem) {
  FakeLaboratory world;
  world.gains = {{"savings", 1.02}, {"cs-instr", 1.03}};
  const SearchResult result = world.search({});
  EXPECT_EQ(result.report.winner, "cs-instr+savings");
  Plan plan;
  result.winner.apply_steps(plan);
  EXPECT_EQ(plan.inlining.savings_multiplier, 128);
}

TEST(Search, ASecondRoundOfCountsMustGainMoreThanOtherSteps) {
  FakeLaboratory world;
  world.gains = {{"savings", 1.015}, {"cs-instr", 1.015}};
  const SearchResult result = world.search({});
  EXPECT_EQ(result.report.winner, "instr+savings");
  EXPECT_EQ(report_of(result, "cs-instr+savings").outcome, TrialOutcome::Dropped);
}

TEST(Search, AFasterBuildThatIsTooLargeLoses) {
  FakeLaboratory world;
  world.gains = {{"savings", 1.2}};
  world.growth = {{"savings", 1.11}};
  const SearchResult result = world.search({.max_size_growth = 0.1});
  EXPECT_EQ(result.report.winner, "instr");
  EXPECT_EQ(report_of(result, "instr+savings").outcome, TrialOutcome::TooLarge);
}

TEST(Search, AFailedBuildIsReportedAndTheSearchGoesOn) {
  FakeLaboratory world;
  world.failures.emplace("savings", failure("clang crashed"));
  world.gains = {{"bolt", 1.05}};
  const SearchResult result = world.search({});
  EXPECT_EQ(report_of(result, "instr+savings").why, "clang crashed");
  EXPECT_EQ(result.report.winner, "instr+bolt");
}

TEST(Search, GainsThatAreTooSmallAloneAreTriedTogether) {
  FakeLaboratory world;
  world.gains = {{"savings", 1.004}, {"ext-tsp", 1.004}, {"hfsort", 1.004}, {"import-more", 1.004}};
  EXPECT_EQ(world.search({}).report.winner, "instr+savings+ext-tsp+import-more+hfsort");
}

TEST(Search, AStepThatPaysOnlyWithALaterOneGetsASecondChance) {
  FakeLaboratory world;
  world.gains = {{"csspgo", 0.995}, {"bolt", 1.02}, {"cs-instr", 0.9}};
  world.gains_of_whole = {{"csspgo+bolt", 1.05}};
  EXPECT_EQ(world.search({}).report.winner, "csspgo+bolt");
  EXPECT_EQ(std::ranges::count(world.built, "cs-instr+bolt"), 0);
}

TEST(Search, AGainThatOtherInputDoesNotShowIsNotConfirmed) {
  FakeLaboratory world;
  world.gains = {{"savings", 1.05}};
  world.on_other_workload = 0.95;
  EXPECT_EQ(world.search({}).report.winner, "instr");
}

FakeLaboratory allocating_world() {
  FakeLaboratory world;
  world.facts.time.emplace().shares = {0.5, 0.5};
  world.gains = {{"mimalloc", 1.2}, {"tcmalloc", 1.3}};
  return world;
}

TEST(Search, RuntimeStepsAreOnlySuggestedUnlessTheyAreAllowed) {
  FakeLaboratory world = allocating_world();
  const SearchResult result = world.search({});
  EXPECT_EQ(result.report.winner, "instr");
  EXPECT_EQ(report_of(result, "instr+mimalloc").outcome, TrialOutcome::NotAllowed);
  ASSERT_EQ(result.report.advice.size(), 1U);
  EXPECT_TRUE(contains(result.report.advice.front(), "mimalloc may gain about 30%"));
}

TEST(Search, TheLargestShareIsTriedFirstAndOneAllocatorReplacesAnother) {
  FakeLaboratory world = allocating_world();
  const SearchResult result = world.search({.allows_runtime = true});
  EXPECT_EQ(world.built.at(1), "instr+mimalloc");
  EXPECT_EQ(result.report.winner, "instr+tcmalloc");
  EXPECT_EQ(report_of(result, "instr+mimalloc").peak_memory_bytes, 101U);
  EXPECT_EQ(report_of(result, "instr+tcmalloc+static-cxx").outcome, TrialOutcome::Unlikely);
}

TEST(Search, AStepWithAnObstacleIsNotBuilt) {
  FakeLaboratory world = allocating_world();
  world.facts.obstacles = {{"mimalloc", "not installed"}};
  EXPECT_EQ(report_of(world.search({.allows_runtime = true}), "instr+mimalloc").why, "not installed");
  EXPECT_EQ(world.built.at(1), "instr+tcmalloc");
}

TEST(Search, OnlyAClearLoserIsDroppedEarly) {
  EXPECT_FALSE(may_still_win({.ratio = 0.97, .interval = {{0.93, 1.01}}, .pairs = 15}));
  EXPECT_FALSE(may_still_win({.ratio = 1, .interval = {{0.997, 1.003}}, .pairs = 90}));
  EXPECT_TRUE(may_still_win({.ratio = 0.97, .interval = {{0.83, 1.27}}, .pairs = 15}));
  EXPECT_TRUE(may_still_win({.ratio = 0.9, .pairs = 3}));
}

TEST(Search, BoltIsNeverGivenSplitFunctions) {
  FakeLaboratory world;
  world.gains = {{"bolt", 1.02}, {"split-functions", 1.04}};
  world.search({.steps = {"bolt", "split-functions"}});
  EXPECT_EQ(world.built, (Strings{"instr", "instr+bolt", "instr+split-functions"}));
}

TEST(Search, AnInterruptEndsIt) {
  FakeLaboratory world;
  world.failures.emplace("savings", Error(ExitStatus::Interrupted, "interrupted"));
  EXPECT_THROW(world.search({}), Error);
}

TEST(Search, ASlowBenchmarkLeavesTimeForFewerSteps) {
  FakeLaboratory world;
  world.seconds_to_measure = 300;
  world.gains = {{"savings", 1.03}};
  EXPECT_EQ(world.search({.budget_seconds = 1000}).report.winner, "instr+savings");
  EXPECT_EQ(world.built.size(), 3);
  EXPECT_LE(world.seconds_spent(), 1000);
}

TEST(Search, ItStaysWithinItsBudget) {
  FakeLaboratory world;
  const SearchResult result = world.search({.budget_seconds = 50});
  EXPECT_LE(world.seconds_spent(), 50);
  EXPECT_EQ(report_of(result, "instr+savings").outcome, TrialOutcome::Dropped);
  EXPECT_EQ(report_of(result, "instr+hfsort").outcome, TrialOutcome::NoTime);
}

}  // namespace
}  // namespace pgoloop::workflows
