#include "pgoloop/engine/reasons.hpp"

#include <gtest/gtest.h>

#include "../scratch_store.hpp"
#include "pgoloop/engine/job.hpp"

namespace pgoloop::engine {
namespace {

struct Example {
  static constexpr const char* kind = "example";
  using Output = Nothing;

  int tool = 0;
  int setting = 0;
  int unrelated_setting = 0;
  Strings files = {"a", "b"};

  void key(Key& key) const {
    key("the tool", tool);
    key.derived("the flags", setting);
    key.setting("a.setting", setting);
    key.setting("another.setting", unrelated_setting);
    key.list("the files", files);
  }
  Output run(Workplace&) const { return {}; }
};

class Reasons : public testing::Test, protected ScratchStore {
 protected:
  std::string why(const Example& stage) {
    const store::RunningJob running = start_job(store, "run", project);
    Job job(store, running.id, [](const store::Event&) {}, [] {});
    job.run(stage);
    return job.stages().back().why.value_or("reused");
  }

  void SetUp() override { ASSERT_EQ(why({}), first_run); }
};

TEST_F(Reasons, ASettingIsNamedInPlaceOfWhatFollowsFromIt) {
  EXPECT_EQ(why({.setting = 1}), "a.setting changed");
}

TEST_F(Reasons, ASettingThatChangedNothingIsNeitherACauseNorNamed) {
  EXPECT_EQ(why({.unrelated_setting = 1}), "reused");
  EXPECT_EQ(why({.tool = 1, .unrelated_setting = 1}), "the tool changed");
}

TEST_F(Reasons, AListsItemsAreNamed) {
  EXPECT_EQ(why({.files = {"b", "c", "d"}}), "c, d were added; a was removed");
}

TEST_F(Reasons, TheNearestEarlierRunIsTheOneCompared) {
  why({.tool = 1, .files = {}});
  EXPECT_EQ(why({.setting = 1}), "a.setting changed");
}

}  // namespace
}  // namespace pgoloop::engine
