#include <gtest/gtest.h>

#include "../scratch_store.hpp"
#include "pgoloop/store/cleanup.hpp"

namespace pgoloop::store {
namespace {

using Numbers = std::vector<std::int64_t>;

class Retaining : public testing::Test, protected ScratchStore {
 protected:
  // 's' is a generation that succeeded, and 'f' one that failed.
  void add(std::string_view outcomes) {
    for (const char outcome : outcomes) add_generation({}, outcome == 's');
  }

  void give_stage(std::int64_t generation, StageId stage) {
    save_progress(store, GenerationId{generation}, {{.name = "build", .stage = stage}}, {});
  }

  StageId large_stage() {
    const StageId stage = begin_stage(store, "build", {"key"});
    write_file(store.stage_log(stage), std::string(10 << 20, 'x'));
    finish_stage(store, stage, "{}", {});
    return stage;
  }

  Numbers expired(const Retention& retention) {
    Numbers numbers;
    for (const GenerationId id : expired_generations(store, retention)) numbers.push_back(number(id));
    return numbers;
  }
};

TEST_F(Retaining, TheNewestSuccessesStayWithTheFailuresAfterThem) {
  add("sfssf");
  EXPECT_EQ(expired({.keep = 2}), (Numbers{1, 2}));
}

TEST_F(Retaining, KeepingNoneRemovesFailuresToo) {
  add("sf");
  EXPECT_EQ(expired({.keep = 0}), (Numbers{1, 2}));
}

TEST_F(Retaining, AGenerationThatARunGaveAgainIsNew) {
  add("sss");
  mark_succeeded(store, GenerationId{1}, {"again"}, Standing::Latest);
  EXPECT_EQ(expired({.keep = 2}), Numbers{2});
}

TEST_F(Retaining, YoungGenerationsStay) {
  add("ss");
  EXPECT_EQ(expired({.keep = 0, .keep_younger_than_seconds = 3600}), Numbers{});
}

TEST_F(Retaining, ALabelOrAQueuedJobProtects) {
  add("sss");
  set_label(store, "release", GenerationId{1});
  queue_job(store, "run", project, {.replay = "3"});
  EXPECT_EQ(expired({.keep = 0, .max_bytes = 1}), Numbers{2});
}

TEST_F(Retaining, TheOldestGoUntilTheStoreFitsButNeverTheLatest) {
  add("sss");
  for (const int generation : {1, 2, 3}) give_stage(generation, large_stage());
  EXPECT_EQ(expired({.max_bytes = 28 << 20}), Numbers{1});
  EXPECT_EQ(expired({.max_bytes = 1}), (Numbers{1, 2}));
}

TEST_F(Retaining, ASharedStageGoesWithItsLastGeneration) {
  add("ss");
  const StageId shared = large_stage();
  give_stage(1, shared);
  give_stage(2, shared);
  remove_generations(store, {GenerationId{1}}, {});
  EXPECT_TRUE(fs::exists(store.stage_log(shared)));
  EXPECT_GE(remove_generations(store, {GenerationId{2}}, {}), 10 << 20);
  EXPECT_FALSE(fs::exists(store.stage_directory(shared)));
}

}  // namespace
}  // namespace pgoloop::store
