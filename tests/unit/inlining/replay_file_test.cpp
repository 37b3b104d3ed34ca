#include "pgoloop/inlining/replay_file.hpp"

#include <gtest/gtest.h>

#include <random>

#include "pgoloop/support/error.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::inlining {
namespace {

ReplayLine random_line(std::mt19937& random) {
  const Strings names = {"main", "_ZN3geo5Shape4areaEi", "hid.llvm.42", "_ZL1fi.__uniq.77"};
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  ReplayLine line{.inlined = pick(2) == 0, .callee = names[pick(4)], .caller = names[pick(4)]};
  for (int i = pick(4); i >= 0; --i) line.chain.push_back({names[pick(4)], pick(50) - 2, pick(80), pick(3)});
  line.inliner = static_cast<Inliner>(pick(3));
  if (pick(2) == 0) {
    line.phase = static_cast<LtoPhase>(pick(2));
    line.unit = Strings{"", "a.c", "my dir/it's #1.c"}[pick(3)];
  }
  return line;
}

TEST(ReplayFile, ReadsWhatItWrites) {
  std::mt19937 random(6);
  Strings written;
  for (int i = 0; i < 1000; ++i) written.push_back(format_line(random_line(random)));
  const TemporaryDirectory scratch;
  write_file(scratch.path() / "f", join(written, "  # why\r\n\r\n"));
  const std::vector<ReplayLine> lines = read_replay_file(scratch.path() / "f");
  ASSERT_EQ(lines.size(), written.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    ASSERT_EQ(format_line(lines[i]), written[i]);
    ASSERT_EQ(lines[i].number, 2 * i + 1);
  }
}

TEST(ReplayFile, ALineBeforeItsFunctionMayBeNegativeAsTheStoreShowsIt) {
  const TemporaryDirectory scratch;
  write_file(scratch.path() / "lines", "'f' inlined into 'g' at callsite g:-2:0 @ g:4294967294:0;");
  const std::vector<Frame> chain = read_replay_file(scratch.path() / "lines").at(0).chain;
  EXPECT_EQ(chain.at(0).line, -2);
  EXPECT_EQ(chain.at(1).line, -2);
}

TEST(ReplayFile, ADamagedLineIsReadOrRefusedButNeverDropped) {
  std::mt19937 random(7);
  const TemporaryDirectory scratch;
  for (int i = 0; i < 500; ++i) {
    std::string text = format_line(random_line(random));
    text.erase(1 + random() % (text.size() - 1), 1 + random() % 6);
    write_file(scratch.path() / "f", "\n" + text);
    try {
      ASSERT_EQ(read_replay_file(scratch.path() / "f").size(), 1U) << text;
    } catch (const Error& error) {
      ASSERT_TRUE(contains(error.what(), "f:2: ")) << error.what();
    }
  }
}

TEST(ReplayFile, ALineAsPeopleEditItIsReadOrRefused) {
  const TemporaryDirectory scratch;
  const auto read = [&](const std::string& text) -> std::string {
    write_file(scratch.path() / "f", text);
    try {
      return format_line(read_replay_file(scratch.path() / "f").at(0));
    } catch (const Error& error) {
      return error.what();
    }
  };
  const std::string clean = "postlink loader app: 'a' will not be inlined into 'b' at callsite b:1:2;";
  for (const std::string& text : {clean + " # note: too big", replace_all(clean, " ", "\t"),
                                  replace_all(clean, "' ", "'  "), replace_all(clean, " ", "\xc2\xa0")})
    EXPECT_EQ(read(text), clean);
  for (const auto& [text, cause] :
       {std::pair{replace_all(clean, "will not be", "not"), "not an inline decision"},
        {replace_all(clean, "postlink", "postlnk"), "'postlnk' is not a phase"},
        {clean + " 'c' inlined into 'b' at callsite b:2:2;", "second decision"},
        {"# why\r" + clean, "carriage return"}})
    EXPECT_PRED2(contains, read(text), cause);
}

TEST(SymbolNames, SuffixesOfABuildAreDropped) {
  for (const char* symbol : {"hid", "hid.llvm.1", "_ZL3hidi", "_ZL3hidi.__uniq.22.llvm.3"})
    EXPECT_EQ(bare_name(symbol), "hid");
  EXPECT_EQ(bare_name("f.specialized.1.llvm.9"), "f.specialized.1");
}

TEST(SymbolNames, AFunctionIsFoundByEachWayOfTypingIt) {
  for (const std::string symbol :
       {"_ZNSt6vectorIiSaIiEE9push_backERKi", "_ZNK3geo5ShapeclEi", "_ZN3geoltERK1AS2_", "_Z3maxIiET_S0_S0_",
        "_ZN12_GLOBAL__N_16ParserD2Ev", "plain"}) {
    for (const std::string& typed : {symbol, demangled(symbol), short_name(symbol), base_name(symbol)}) {
      EXPECT_TRUE(is_named(symbol, typed)) << typed;
      EXPECT_EQ(base_of_typed(typed), base_name(symbol)) << typed;
    }
  }
}

}  // namespace
}  // namespace pgoloop::inlining
