#include "pgoloop/coverage/gaps.hpp"

#include <gtest/gtest.h>

#include <random>

#include "pgoloop/coverage/survey.hpp"

namespace pgoloop::coverage {
namespace {

CodeMap code_with(const std::vector<CodeFunction>& functions) {
  CodeMap code;
  for (const CodeFunction& function : functions) code.functions[{function.name, function.file}] = function;
  return code;
}

const CodeMap code =
    code_with({{.name = "f", .file = "a.c", .line = 10}, {.name = "g", .file = "a.c", .line = 50}});

TEST(Gaps, AColdLineOfATrainedFunctionIsFound) {
  const Heat here{{{{"f"}, {{{1, 1e6}, {4, 2}}}}}};
  const Gaps found = find_gaps(here, code, {{{{"f"}, {{{1, 25}, {4, 75}}}}}});
  EXPECT_DOUBLE_EQ(found.untrained, 0.75);
  ASSERT_EQ(found.gaps.size(), 1U);
  EXPECT_EQ(found.gaps.front().line, 14);
  EXPECT_TRUE(found.gaps.front().entered);
}

TEST(Gaps, ALineThatIsNotKnownHereGoesByItsFunction) {
  const Heat here{{{{"f"}, {{{1, 1e6}}}}}};
  const Gaps found =
      find_gaps(here, code, {{{{"f"}, {{{2, 50}}}}, {{"g"}, {{{2, 30}}}}, {{"new"}, {{{2, 20}}}}}});
  EXPECT_DOUBLE_EQ(found.untrained, 0.3);
  EXPECT_DOUBLE_EQ(found.unknown, 0.2);
}

TEST(Gaps, ASymbolThatWasEnteredOnceMayHaveHotCodeInlined) {
  const Heat here{{{{"f"}, {{{1, 1}}}}, {{"g"}, {{{1, 1e9}}}}}};
  EXPECT_EQ(find_gaps(here, code, {{{{"f"}, {.unplaced = 100}}}, true}).untrained, 0);
}

TEST(Gaps, FunctionsOfOneNameAreToldApartByTheirFilesOrElseReported) {
  const CodeMap two = code_with({{.name = "f", .file = "x/a.c", .ran = true, .stands_alone = true},
                                 {.name = "f", .file = "y/b.c", .stands_alone = true}});
  const auto work_in = [](const std::string& file) { return Heat{{{{"f", file}, {.unplaced = 100}}}}; };
  EXPECT_EQ(find_gaps(work_in("x/a.c"), two, work_in("y/b.c")).untrained, 1);
  EXPECT_EQ(find_gaps(work_in("x/a.c"), two, work_in("b.c")).gaps.at(0).file, "y/b.c");
  EXPECT_EQ(find_gaps(work_in("x/a.c"), two, work_in("a.c")).untrained, 0);
  EXPECT_EQ(find_gaps(work_in("x/a.c"), two, work_in("")).ambiguous, 1);
}

TEST(Gaps, NoWorkMissesItselfAtAnyScale) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Heat here;
    Heat there;
    const auto scale = static_cast<double>(1 + random() % 100'000);
    for (int line = 0; line < 20; ++line) {
      const std::string name = random() % 2 == 0 ? "f" : "g";
      const auto count = static_cast<double>(random() % 3 == 0 ? 0 : random());
      here.functions[{name}].lines[line] = count;
      there.functions[{name}].lines[line] = count / scale;
    }
    ASSERT_EQ(find_gaps(here, code, there).untrained, 0) << round;
  }
}

TEST(Survey, StaticFunctionsOfOneNameAndAliasesAreKeptApart) {
  const CodeMap two =
      code_with({{.name = "f", .file = "x/a.c", .ran = true, .stands_alone = true, .compiles = {0}},
                 {.name = "f", .file = "y/b.c", .stands_alone = true, .compiles = {1}},
                 {.name = "f", .file = "z/other.c", .stands_alone = true, .compiles = {2}}});
  const Program program{.path = "app",
                        .symbols = {{"f", "a.c", ".text.hot", 16, 10},
                                    {"f.llvm.7", "b.c", ".text.unlikely", 32, 30},
                                    {"f.alias", "b.c", ".text.unlikely", 32, 30},
                                    {"_start", "", ".text", 64, 5}},
                        .compiles = {0, 1}};
  const Survey found = survey({program}, two, {}, {});
  EXPECT_EQ(found.total.functions, 2U);
  EXPECT_EQ(found.total.bytes, 40U);
  EXPECT_EQ(found.total.missed_bytes, 30U);
  EXPECT_EQ(found.total.cold_bytes, 30U);
  EXPECT_EQ(found.folders.front().path, "y");
}

}  // namespace
}  // namespace pgoloop::coverage
