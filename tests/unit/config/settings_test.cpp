#include "pgoloop/config/settings.hpp"

#include <gtest/gtest.h>

#include <set>

#include "../scratch_store.hpp"

namespace pgoloop::config {
namespace {

class Settings : public testing::Test, protected ScratchStore {
 protected:
  Config load(const Overrides& overrides = {}) {
    return load_config(project, overrides, shipped_recipe_directory);
  }

  std::string complaint_about(std::string_view text) {
    write("pgoloop.toml", text);
    try {
      load();
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), ExitStatus::BadInput);
      return error.what() + ("\n" + error.hint());
    }
    return "accepted";
  }
};

TEST_F(Settings, EachLayerWinsOverTheOneBelow) {
  EXPECT_EQ(load({.recipe = "csspgo"}).plan.sampling.rounds, 2);
  write("pgoloop.toml", "recipe = 'csspgo'\n[sampling]\nrounds = 3\n[toolchain]\nclang = 'from-file'\n");
  EXPECT_EQ(load().plan.sampling.rounds, 3);
  EXPECT_EQ(load({.assignments = {"sampling.rounds=4"}}).plan.sampling.rounds, 4);
  EXPECT_EQ(load({.assignments = {"bench.budget=2m"}}).bench.budget_seconds, 120);
  EXPECT_EQ(load({.clang = "flag", .assignments = {"toolchain.clang='set'"}}).plan.clang, "flag");
}

TEST_F(Settings, LlvmOptionsAddUpAndTheLastOfANameWins) {
  write("pgoloop.toml", "[llvm]\noptions = ['-a=1', '-b']\n[inlining]\nsavings_multiplier = 9\n");
  Strings words;
  for (const LlvmOption& option : load({.llvm_options = {"--a=2"}}).plan.llvm_options())
    words.push_back(option.spelled());
  EXPECT_EQ(words, (Strings{"-inline-savings-multiplier=9", "-b", "-a=2"}));
}

TEST_F(Settings, ASamplingLimitThatIsWrittenDownDoesNotGrowWithTheProgram) {
  EXPECT_TRUE(load({.recipe = "csspgo"}).plan.sampling.scale_limits);
  EXPECT_FALSE(load({.assignments = {"sampling.max_runs=10"}}).plan.sampling.scale_limits);
  write("pgoloop.toml", "[sampling]\nmax_time = '1m'\n");
  EXPECT_FALSE(load().plan.sampling.scale_limits);
  EXPECT_TRUE(load({.assignments = {"sampling.scale_limits=true"}}).plan.sampling.scale_limits);
}

TEST_F(Settings, OtherListsAreReplaced) {
  write("pgoloop.toml", "[build]\ntargets = ['a', 'b']\n");
  EXPECT_EQ(load({.assignments = {"build.targets=['c']"}}).plan.build.targets, Strings{"c"});
}

TEST_F(Settings, TrainOnTheCommandLineReplacesAllWorkloads) {
  write("pgoloop.toml", "[[train]]\ncommand = 'a'\ntimeout = '2m'\n[[train]]\ncommand = 'b'\n");
  EXPECT_EQ(load().plan.workloads.at(0).timeout, 120);
  const std::vector<collect::Workload> expected = {{.name = "1", .command = "c"}};
  EXPECT_TRUE(load({.train = {"c"}}).plan.workloads == expected);
}

TEST_F(Settings, TheBenchTableTakesEveryKeyOfAWorkload) {
  Config config;
  const std::vector<Setting> bench = settings_of(config.bench);
  for (const Setting& setting : settings_of(config.bench.workload))
    EXPECT_EQ(std::ranges::count(bench, "bench." + setting.name(), &Setting::key), 1) << setting.key;
}

TEST_F(Settings, ABenchmarksWarmupIsACommandOrANumberOfRuns) {
  EXPECT_EQ(load({.assignments = {"bench.warmup=3"}}).bench.warmup_runs, 3);
  EXPECT_EQ(load({.assignments = {"bench.warmup='fill'"}}).bench.workload.warmup, "fill");
}

TEST_F(Settings, FiguresMakeThePrintedMetricTheDefault) {
  EXPECT_EQ(load().bench.metric, "time");
  write("pgoloop.toml", "[[bench.figures]]\nname = 'rate'\npattern = '(.*)'\n");
  EXPECT_EQ(load().bench.metric, "printed");
  EXPECT_PRED2(contains, complaint_about("[bench]\nfigures = [{name = 'rate'}]\n"),
               "pgoloop.toml:2: a figure needs");
}

TEST_F(Settings, AMistypedKeyIsNamedWithItsLineAndTheLikelyOne) {
  const std::string complaint = complaint_about("[sampling]\n\nronds = 2\n");
  EXPECT_PRED2(contains, complaint, "pgoloop.toml:3");
  EXPECT_PRED2(contains, complaint, "'rounds'");
}

TEST_F(Settings, ANumberOutOfRangeIsRefused) {
  EXPECT_PRED2(contains, complaint_about("[sampling]\nrounds = 9\n"), "pgoloop.toml:2");
}

TEST(SettingsTable, EachKeyStandsOnceAndIsExplainedInSentences) {
  Config config;
  std::set<std::string> keys;
  for (const Setting& setting : settings_of(config)) {
    EXPECT_TRUE(keys.insert(setting.key).second) << setting.key;
    EXPECT_TRUE(setting.meaning.ends_with('.')) << setting.key;
  }
}

TEST(SettingsTable, TheManualHasTheCurrentReference) {
  EXPECT_TRUE(read_file(fs::path(SOURCE_ROOT) / "docs/settings.md") == settings_reference())
      << "run: build/pgoloop manual settings > docs/settings.md";
}

}  // namespace
}  // namespace pgoloop::config
