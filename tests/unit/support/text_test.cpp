#include "pgoloop/support/text.hpp"

#include <gtest/gtest.h>

#include <random>

#include "pgoloop/support/process.hpp"

namespace pgoloop {
namespace {

TEST(Text, QuotedWordsSurviveTheShell) {
  std::mt19937 random(1);
  Strings words = {""};
  for (int i = 0; i < 300; ++i) {
    std::string word(random() % 12, ' ');
    for (char& c : word) c = static_cast<char>(1 + random() % 255);
    words.push_back(word);
  }
  const Captured echoed = capture(shell_command("printf '%s\\0' " + shell_join(words)));
  EXPECT_EQ(echoed.output, join(words, {"\0", 1}) + '\0');
}

TEST(Text, NearestFindsSlipsAndNothingElse) {
  const Strings keys = {"command", "weight", "timeout"};
  EXPECT_EQ(nearest("wieght", keys), "weight");
  EXPECT_EQ(nearest("COMMAND", keys), "command");
  EXPECT_EQ(nearest("banana", keys), std::nullopt);
}

TEST(Text, DurationsHaveUnits) {
  EXPECT_EQ(parse_seconds("90"), 90);
  EXPECT_EQ(parse_seconds("1.5 h"), 5400);
  EXPECT_EQ(parse_seconds("250ms"), 0.25);
  for (const char* bad : {"", "s", "-1", "nan", "inf", "5 weeks", "1,5m"})
    EXPECT_FALSE(parse_seconds(bad)) << bad;
}

}  // namespace
}  // namespace pgoloop
