#include <gtest/gtest.h>

#include "pgoloop/stages/programs.hpp"
#include "verdict.hpp"

namespace pgoloop::stages {
namespace {

using collect::Part;

// Each output's build id is its file's name.
Programs programs_named(const Strings& patterns) {
  static const std::map<std::string, Strings> needs = {{"bin/server", {"libshared.so.1"}},
                                                       {"bin/load", {"libclient.so", "libshared.so.1"}},
                                                       {"bin/tool", {"libclient.so"}},
                                                       {"lib/libshared.so.1", {}},
                                                       {"lib/libclient.so", {"libdeep.so"}},
                                                       {"lib/libdeep.so", {}},
                                                       {"lib/plugin.so", {}}};
  std::vector<Binary> outputs;
  for (const auto& [path, needed] : needs) {
    outputs.push_back({.path = path,
                       .kind = path.starts_with("bin") ? BinaryKind::Executable : BinaryKind::SharedLibrary,
                       .build_id = fs::path(path).filename()});
  }
  return {patterns, outputs,
          [](const Binary& output) { return DynamicSection{.needed = needs.at(output.path)}; }};
}

Strings which(const Programs& programs, bool (Programs::*test)(const Binary&) const) {
  Strings ids = {"server", "load", "tool", "libshared.so.1", "libclient.so", "libdeep.so", "plugin.so"};
  std::erase_if(ids, [&](const std::string& id) { return !(programs.*test)({.build_id = id}); });
  return ids;
}

TEST(Programs, AnExecutableBringsItsLibrariesAndPlugins) {
  EXPECT_EQ(which(programs_named({"server"}), &Programs::may_count),
            (Strings{"server", "libshared.so.1", "plugin.so"}));
  EXPECT_EQ(which(programs_named({"./bin/server"}), &Programs::stands_apart),
            (Strings{"tool", "libclient.so", "libdeep.so"}));
}

TEST(Programs, ALibraryStandsForItselfAndNeedsNoVersion) {
  EXPECT_EQ(which(programs_named({"libshared.so"}), &Programs::may_count), Strings{"libshared.so.1"});
}

TEST(Programs, WithoutPatternsAllCount) {
  EXPECT_EQ(which(programs_named({}), &Programs::may_count).size(), 7U);
  EXPECT_EQ(which(programs_named({}), &Programs::stands_apart), Strings());
}

TEST(Programs, ASharedLibraryKeepsOnlyTheServersCounts) {
  std::vector<collect::BinaryCounts> counts = {{Part::Server, "server"},
                                               {Part::Server, "libshared.so.1"},
                                               {Part::Command, "load"},
                                               {Part::Command, "libshared.so.1"}};
  programs_named({"server"}).drop_other_counts(counts);
  ASSERT_EQ(counts.size(), 2U);
  EXPECT_EQ(counts.back().part, Part::Server);
}

TEST(Programs, EachPatternNeedsCountsFromOneOfItsOutputs) {
  EXPECT_EQ(programs_named({"server", "lib*"}).without_counts({"libdeep.so"}), Strings{"server"});
}

TrainedOutput trained(const std::string& name, std::size_t reached, std::size_t functions,
                      std::uint64_t counts) {
  return {.name = name,
          .counters = 100 * functions,
          .functions = functions,
          .functions_reached = reached,
          .counts = counts};
}

TEST(Verdict, AProgramThatOnlyStartedIsDoubted) {
  EXPECT_EQ(doubts_about_training({trained("server", 2, 1192, 9)}).size(), 1U);
  EXPECT_EQ(doubts_about_training({trained("interpreter", 150, 700, 40'000)}).size(), 1U);
}

TEST(Verdict, RealWorkInASmallPartAndASmallProgramAreNot) {
  EXPECT_EQ(doubts_about_training({trained("server", 900, 18'000, 500'000'000)}), Strings());
  EXPECT_EQ(doubts_about_training({trained("small", 1, 10, 1)}), Strings());
}

TEST(Verdict, AThinShellIsJudgedWithItsLibrary) {
  EXPECT_EQ(doubts_about_training({trained("tool", 3, 3, 10), trained("lib.so", 4, 3000, 20)}).size(), 1U);
}

TEST(Verdict, AFarLargerProgramThatNeverRanIsNamedUnlessProgramsWereChosen) {
  std::vector<TrainedOutput> outputs = {trained("zic", 36, 60, 9'000'000),
                                        {.name = "server", .counters = 8'000'000}};
  EXPECT_PRED2(contains, join(doubts_about_training(outputs), ""), "but not server");
  outputs.front().is_named = true;
  EXPECT_EQ(doubts_about_training(outputs), Strings());
}

}  // namespace
}  // namespace pgoloop::stages
