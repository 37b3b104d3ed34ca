#include "pgoloop/engine/stage_log.hpp"

#include <gtest/gtest.h>

namespace pgoloop::engine {
namespace {

TEST(StageLog, ItsStartItsEndAndMarkedLinesOutlastEveryCut) {
  const TemporaryDirectory folder;
  const fs::path log = folder.path() / "log";
  std::string filler;
  while (filler.size() < 6000) filler += "noise\n";
  write_file(log, "first\n" + filler + "one mismatch\n" + filler);
  for (int round = 0; round < 3; ++round) {
    write_file(log, read_file(log) + filler + filler + "last\n");
    EXPECT_TRUE(limit_log(log, {"mismatch"}, 8000));
  }
  const std::string text = read_file(log);
  EXPECT_TRUE(text.starts_with("first\n"));
  EXPECT_TRUE(text.ends_with("last\n"));
  EXPECT_EQ(text.size() - replace_all(text, "one mismatch\n", "").size(),
            std::string("one mismatch\n").size());
  EXPECT_FALSE(limit_log(log, {}, 8000));
}

TEST(StageLog, AnEndOfManyBlocksIsKeptWhole) {
  constexpr std::size_t limit = 1'600'000;
  const TemporaryDirectory folder;
  const fs::path log = folder.path() / "log";
  std::string text;
  for (int line = 0; text.size() <= limit; ++line) text += std::to_string(line) + "\n";
  write_file(log, text);
  ASSERT_TRUE(limit_log(log, {}, limit));
  EXPECT_TRUE(read_file(log).ends_with("]\n" + text.substr(text.size() - limit / 8)));
}

}  // namespace
}  // namespace pgoloop::engine
