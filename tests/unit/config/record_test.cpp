#include "pgoloop/config/record.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "../scratch_store.hpp"

namespace pgoloop::config {
namespace {

// Fills every member of a struct without knowing its name, so that a field which has no row in the table
// of settings fails the round trip.
class Randomizer {
 public:
  explicit Randomizer(unsigned seed) : random_(seed) {}

  void fill(bool& value) { value = random_() % 2 == 0; }
  void fill(int& value) { value = static_cast<int>(random_()); }
  void fill(double& value) {
    value = std::bit_cast<double>(random_());
    if (!std::isfinite(value)) value = 0.1;
  }
  void fill(std::string& text) {
    static const Strings pieces = {"a",    " ",    "\"", "\\", "\n",        "é",
                                   "\xff", "\xc3", "=",  "-",  "{\"hex\":", {'\0'}};
    text.clear();
    for (auto length = random_() % 5; length > 0; --length) text += pieces[random_() % pieces.size()];
  }
  void fill(fs::path& path) { path = make<std::string>(); }
  void fill(LlvmOption& option) {
    option.name = "option-" + std::to_string(random_() % 4);
    if (make<bool>()) option.value = make<std::string>() + "x";
  }
  void fill(collect::Workload& workload) {
    fill_members(workload);
    workload.stop_signal = std::array{SIGTERM, SIGINT, SIGUSR2}[random_() % 3];
  }

  template <typename T>
  void fill(std::optional<T>& value) {
    if (make<bool>()) value = make<T>();
  }
  template <typename T>
  void fill(std::vector<T>& list) {
    for (auto length = random_() % 4; length > 0; --length) list.push_back(make<T>());
  }
  template <typename T>
  void fill(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(random_() % names_of(value).size());
    } else {
      fill_members(value);
    }
  }

  template <typename T>
  T make() {
    T value{};
    fill(value);
    return value;
  }

 private:
  template <typename T>
  void fill_members(T& value) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
    auto& [... members] = value;
#pragma clang diagnostic pop
    (fill(members), ...);
  }

  std::mt19937_64 random_;
};

TEST(Record, AnyPlanSurvivesTheStore) {
  ScratchStore scratch;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Randomizer random(seed);
    const Config config{.plan = random.make<Plan>()};
    store::GenerationOrigin origin;
    record_plan(config, origin);
    const store::Generation stored = load_generation(scratch.store, scratch.add_generation(origin));
    // Nothing may come from the fallback.
    const std::optional<Plan> read = plan_of(stored, random.make<Plan>());
    ASSERT_TRUE(read == config.plan) << "seed " << seed << ": " << origin.plan->text();
  }
}

TEST(Record, TheBuildsVariablesAreNotStored) {
  const ScratchStore scratch;
  scratch.write("pgoloop.toml", "[build]\nenv = {TOKEN = 'hunter2'}\n");
  const Config config = load_config(scratch.project, {}, shipped_recipe_directory);
  store::GenerationOrigin origin;
  record_plan(config, origin);
  EXPECT_FALSE(contains(origin.plan->text() + origin.options.text(), "hunter2"));
  EXPECT_NE(config.plan.env_hash, "");
}

TEST(Record, ChangedSettingsAreNamedByTheirKeys) {
  const Plan a{.workloads = {{.command = "one"}}};
  Plan b = a;
  EXPECT_TRUE(changed_settings(a, b).empty());
  b.workloads[0].command = "two";
  b.bolt.enabled = true;
  Strings lines;
  for (const SettingChange& change : changed_settings(a, b))
    lines.push_back(change.key + " " + change.a.word() + " " + change.b.word());
  EXPECT_EQ(lines, (Strings{"bolt.enabled false true", "train.0.command one two"}));
}

TEST(Record, RecipeLinesGiveTheChangedPlanBack) {
  const ScratchStore scratch;
  const Plan base = load_recipe("instr", scratch.project, shipped_recipe_directory).plan;
  Plan changed = base;
  changed.inlining.savings_multiplier = 128;
  changed.layout.function_order = "hfsort";
  changed.llvm.push_back(LlvmOption::parse("-a=\"b\"", ""));
  scratch.write("tuned.toml", "extends = 'instr'\n" + recipe_lines(base, changed));
  Plan read = load_recipe("tuned.toml", scratch.project, shipped_recipe_directory).plan;
  read.recipe = changed.recipe;
  EXPECT_TRUE(read == changed);
}

class FirstFormat : public testing::Test {
 protected:
  std::optional<Plan> plan(const std::string& name) {
    const TemporaryDirectory copy;
    fs::copy(fs::path(SOURCE_ROOT) / "tests/fixtures/stores/v1", copy.path(), fs::copy_options::recursive);
    const store::Store store(copy.path(), store::Purpose::Read);
    return plan_of(load_generation(store, name));
  }
};

TEST_F(FirstFormat, ATrainedGenerationGivesItsRecipeCompilerAndWorkload) {
  const Plan release = plan("release").value();
  EXPECT_EQ(release.recipe.training(), Training::Counts);
  EXPECT_EQ(release.build.system, "make");
  EXPECT_TRUE(contains(release.clang.value(), "clang"));
  ASSERT_EQ(release.workloads.size(), 1);
  EXPECT_EQ(release.workloads[0].command, "\"$PGOLOOP_BUILD/app\" 1000");
}

TEST_F(FirstFormat, ABaselineDoesNotTrain) {
  EXPECT_EQ(plan("2")->recipe.stages, std::vector{StageKind::Optimize});
}

TEST_F(FirstFormat, ASampledGenerationKeepsItsAnchors) {
  const Plan sampled = plan("5").value();
  EXPECT_EQ(sampled.recipe.training(), Training::Samples);
  EXPECT_FALSE(sampled.sampling.probes);
}

TEST_F(FirstFormat, SettingsAreRecoveredFromTheOptionsThatTheyCameTo) {
  store::Generation generation;
  generation.origin.options = Document::parse(R"({"recipe": "instr", "llvm":
      ["-inline-savings-multiplier=128", "-enable-split-machine-functions", "-inline-threshold=300"]})");
  const Plan read = plan_of(generation).value();
  EXPECT_EQ(read.inlining.savings_multiplier, 128);
  EXPECT_TRUE(read.layout.split_functions);
  EXPECT_EQ(read.llvm, std::vector{LlvmOption::parse("-inline-threshold=300", "")});
}

}  // namespace
}  // namespace pgoloop::config
