#include "pgoloop/support/document.hpp"

#include <gtest/gtest.h>

namespace pgoloop {
namespace {

struct Example {
  std::string text;
  std::optional<int> count = 7;

  void fields(auto& field) {
    field("text", text);
    field("count", count);
  }
};

TEST(Document, AnAbsentMemberKeepsItsDefaultAndNullClearsIt) {
  EXPECT_EQ(Document::parse("{}").as<Example>().count, 7);
  EXPECT_EQ(Document::parse(R"({"count": null})").as<Example>().count, std::nullopt);
}

TEST(Document, AMemberOfTheWrongTypeIsBadInput) {
  EXPECT_THROW(Document::parse(R"({"text": 1})").as<Example>(), Error);
}

TEST(Document, BytesThatAreNotTextSurviveOnlyTheExactForm) {
  const Example example{.text = "a\xff"};
  EXPECT_EQ(Document::parse(exact_text(example)).as<Example>().text, "a\xff");
  EXPECT_EQ(Document::parse(Document::of(example).text()).as<Example>().text, "a\uFFFD");
}

TEST(Document, DeepNestingIsRefusedBeforeItExhaustsTheStack) {
  EXPECT_THROW(Document::parse(std::string(100'000, '[') + std::string(100'000, ']')), Error);
}

}  // namespace
}  // namespace pgoloop
