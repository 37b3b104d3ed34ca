#include "promotion.hpp"

#include <gtest/gtest.h>

#include <random>

#include "bitcode.hpp"
#include "pgoloop/inlining/spellings.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::shim {
namespace {

class Promotion : public testing::Test {
 protected:
  Promotion() {
    for (const fs::path& part : {tree.source(), tree.replay()}) fs::create_directories(part);
  }

  CommandRecord compile(int factor) const {
    CommandRecord record;
    record.directory = tree.source();
    record.source = "a.c";
    record.output = tree.root / (std::to_string(factor) + ".o");
    write_file(tree.source() / "a.c",
               "int elsewhere(int);\n"
               "__attribute__((noinline)) static int helper(int x) { return elsewhere(x * FACTOR); }\n"
               "int shown(int x) { return helper(x) + 1; }\n");
    EXPECT_TRUE(capture({find_toolchain({}).clang, "-O1", "-flto=thin", "-DFACTOR=" + std::to_string(factor),
                         "-c", tree.source() / "a.c", "-o", record.output})
                    .exit.ok());
    return record;
  }

  static std::string promoted_helper(const CommandRecord& record, const std::string& placeholder) {
    inlining::Spellings spellings;
    spellings.add_object(record.output, placeholder);
    return spellings.as_symbols("helper").back();
  }

  TemporaryDirectory folder;
  TreeLayout tree{folder.path()};
};

TEST_F(Promotion, AnOutlineHasDefinitionsButNoDeclarations) {
  EXPECT_EQ(outline_of(read_file(compile(2).output))->defined_functions, (Strings{"shown", "helper"}));
  EXPECT_FALSE(outline_of("\177ELF"));
}

TEST_F(Promotion, BitcodeThatIsCutBeforeItsNamesHasNoOutline) {
  const std::string bytes = read_file(compile(2).output);
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round)
    EXPECT_FALSE(outline_of(bytes.substr(0, random() % bytes.find("shownhelper") / 4 * 4)));
}

TEST_F(Promotion, ALineFromOneBuildGetsTheNameOfTheNext) {
  const CommandRecord before = compile(2);
  const CommandRecord after = compile(3);
  ASSERT_NE(promoted_helper(before, ""), promoted_helper(after, ""));
  const std::string name = promoted_helper(before, promotion_placeholder(unit_of(tree, before)));

  EXPECT_EQ(with_promotions("'" + name + "';\n'other';\n", tree), "'other';\n");
  note_promotion(tree, after);
  EXPECT_EQ(with_promotions("'" + name + "';\n", tree), "'" + promoted_helper(after, "") + "';\n");
  note_promotion(tree, before);
  EXPECT_EQ(split(with_promotions(name + " into " + name, tree), '\n').size(), 2U);
}

}  // namespace
}  // namespace pgoloop::shim
