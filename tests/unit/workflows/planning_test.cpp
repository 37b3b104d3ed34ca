#include "pgoloop/workflows/planning.hpp"

#include <gtest/gtest.h>

#include "../scratch_store.hpp"
#include "pgoloop/config/record.hpp"

namespace pgoloop::workflows {
namespace {

// A generation was made with one pgoloop.toml, which has been rewritten since.
class Inheriting : public testing::Test, protected ScratchStore {
 protected:
  Inheriting() {
    write("pgoloop.toml", R"(
      build = {system = "make", args = ["THEN=1"], jobs = 3}
      llvm.options = ["-then"]
      inlining.savings_multiplier = 128
      train.command = "then")");
    record_plan(config::load_config(project, {}, shipped_recipe_directory), generation_.origin);
    write("pgoloop.toml", R"(
      build = {args = ["NOW=1"], jobs = 5}
      llvm.options = ["-now"]
      strip = true
      audit.allow = ["inline-threshold"]
      toolchain.clang = "todays"
      train.command = "now")");
  }

  config::Config inherit(const config::Overrides& overrides = {}) {
    return inherited_config(project, overrides, generation_, shipped_recipe_directory);
  }

 private:
  store::Generation generation_;
};

TEST_F(Inheriting, TheGenerationWinsOverTodaysFile) {
  const Plan plan = inherit().plan;
  EXPECT_EQ(plan.build.args, Strings{"THEN=1"});
  EXPECT_EQ(plan.llvm, std::vector{LlvmOption::parse("-then", "")});
  EXPECT_FALSE(plan.strip);
  EXPECT_EQ(plan.clang, std::nullopt);
}

TEST_F(Inheriting, TheCommandLineWinsOverTheGeneration) {
  const Plan plan = inherit({.clang = "mine", .assignments = {"inlining.savings_multiplier=16"}}).plan;
  EXPECT_EQ(plan.inlining.savings_multiplier, 16);
  EXPECT_EQ(plan.clang, "mine");
}

TEST_F(Inheriting, RecordedWorkloadsServeOnlyIfTheProjectHasNone) {
  EXPECT_EQ(inherit().plan.workloads.at(0).command, "now");
  write("pgoloop.toml", "");
  EXPECT_EQ(inherit().plan.workloads.at(0).command, "then");
}

TEST_F(Inheriting, TodaysAllowancesHold) {
  EXPECT_EQ(inherit().plan.allowed_mismatches, Strings{"inline-threshold"});
}

TEST_F(Inheriting, ANewBuildCommandReplacesTheRecordedSystem) {
  EXPECT_EQ(inherit().plan.build.system, "make");
  EXPECT_EQ(inherit({.assignments = {"build.command='sh build.sh'"}}).plan.build.system, "");
}

TEST_F(Inheriting, WhatIsAboutThisMachineIsTodays) {
  EXPECT_EQ(inherit().host.jobs, 5);
}

TEST_F(Inheriting, AnotherRecipeTakesOnlyTheBuildTable) {
  const Plan plan = inherit({.recipe = "autofdo"}).plan;
  EXPECT_EQ(plan.recipe.training(), Training::Samples);
  EXPECT_EQ(plan.inlining.savings_multiplier, std::nullopt);
  EXPECT_EQ(plan.build.args, Strings{"THEN=1"});
}

pipeline::RunSpec spec_for(const std::string& recipe) {
  pipeline::RunSpec spec{.config = config::load_recipe(recipe, "/", shipped_recipe_directory)};
  spec.config.plan.workloads = {{.command = "train"}};
  return spec;
}

TEST(FittingAPlan, AGivenProfileNeedsNoWorkloads) {
  pipeline::RunSpec spec = spec_for("instr");
  spec.profile.emplace();
  fit_plan(spec);
  EXPECT_TRUE(spec.config.plan.workloads.empty());
}

TEST(FittingAPlan, BoltKeepsTheWorkloadsEvenWithAGivenProfile) {
  pipeline::RunSpec spec = spec_for("instr");
  spec.profile.emplace();
  spec.config.plan.bolt.enabled = true;
  fit_plan(spec);
  EXPECT_EQ(spec.config.plan.workloads.size(), 1);
}

TEST(FittingAPlan, TrainingWithoutAWorkloadIsRefused) {
  pipeline::RunSpec spec = spec_for("instr");
  spec.config.plan.workloads.clear();
  EXPECT_THROW(fit_plan(spec), Error);
}

TEST(FittingAPlan, ABaselineRefusesAProfile) {
  pipeline::RunSpec spec = spec_for("baseline");
  spec.profile.emplace();
  EXPECT_THROW(fit_plan(spec), Error);
}

TEST(FittingAPlan, SamplingEndsWithTheLastRoundThatHasResults) {
  pipeline::RunSpec spec = spec_for("csspgo");
  spec.remote.results = {{.round = 1}};
  fit_plan(spec);
  EXPECT_EQ(spec.config.plan.training_rounds(), 1);
}

TEST(FittingAPlan, CountingNeedsTheResultsOfEveryRound) {
  pipeline::RunSpec spec = spec_for("cs-instr");
  spec.remote.results = {{.round = 1}};
  EXPECT_THROW(fit_plan(spec), Error);
}

}  // namespace
}  // namespace pgoloop::workflows
