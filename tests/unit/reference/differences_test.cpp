// What counts as a difference from the reference, and what does not.
#include "pgoloop/reference/differences.hpp"

#include <gtest/gtest.h>

#include <random>

#include "generated_text.hpp"

namespace pgoloop::reference {
namespace {

Strings names_of_differences(const Interface& reference, const Interface& optimized,
                             bool have_same_flags = true) {
  const LinkFacts links{have_same_flags, [](const std::string& symbol) { return symbol.starts_with("_Z"); }};
  Strings names;
  for (const Difference& difference : interface_differences("lib.so", reference, optimized, links))
    names.push_back(difference.name);
  return names;
}

TEST(Interfaces, OnlyAnInlineFunctionMayGoMissing) {
  const Interface reference{
      .symbols = {{"_Z4sizev", {.is_weak = true}}, {"hook", {.is_weak = true}}, {"_Z3apiv", {}}}};
  EXPECT_EQ(names_of_differences(reference, {}), (Strings{"_Z3apiv", "hook"}));
}

TEST(Interfaces, CodeMayChangeItsSizeButDataMayNot) {
  const auto sized = [](std::uint64_t bytes) {
    return Interface{.symbols = {{"code", {.bytes = bytes}}, {"data", {.is_data = true, .bytes = bytes}}}};
  };
  EXPECT_EQ(names_of_differences(sized(8), sized(16)), Strings{"data"});
}

TEST(Interfaces, AnotherVersionIsOneDifference) {
  EXPECT_EQ(names_of_differences({.symbols = {{"f@@V1", {}}}}, {.symbols = {{"f", {}}}}), Strings{"f"});
}

TEST(Interfaces, ARuntimeLibraryMayBecomeUnusedUnderTheSameFlags) {
  const Interface reference{.needed_libraries = {"libm.so.6", "libgcc_s.so.1", "libz.so.1"}};
  EXPECT_EQ(names_of_differences(reference, {}), Strings{"libz.so.1"});
  EXPECT_EQ(names_of_differences(reference, {}, false), (Strings{"libm.so.6", "libz.so.1"}));
}

TEST(Interfaces, ASectionsPaddingMayDifferButNotItsEntries) {
  const auto table = [](std::uint64_t bytes, std::size_t variables) {
    return Interface{.sections = {{"table", {.is_data = true, .bytes = bytes, .variables = variables}}}};
  };
  EXPECT_EQ(names_of_differences(table(24, 2), table(20, 2)), Strings{});
  EXPECT_EQ(names_of_differences(table(24, 2), table(12, 1)), Strings{"table"});
}

TEST(Allowing, ANameOrItsFileOrAPatternAllows) {
  for (const std::string pattern : {"f[1]", "f*", "lib.so", "out"}) {
    Verification verification{.differences = {{.name = "f[1]", .file = "out/lib.so"}}};
    verification.allow({"g"});
    EXPECT_TRUE(verification.refusal());
    verification.allow({pattern});
    EXPECT_FALSE(verification.refusal()) << pattern;
  }
}

TEST(GeneratedText, AnyTwoTimesAreAlikeButTheTextAroundThemCounts) {
  std::mt19937 random(2);
  const auto stamp = [&](const char* format) {
    const std::time_t time = 1'800'000'000 + static_cast<std::time_t>(random() % 30'000'000);
    std::tm parts = {};
    std::array<char, 100> text = {};
    std::strftime(text.data(), text.size(), format, ::gmtime_r(&time, &parts));
    return std::string(text.data());
  };
  for (int round = 0; round < 100; ++round) {
    for (const char* format :
         {"%c", "%F %T", "%Y%m%d%H%M%S", "%s", "%a, %d %b %Y %T", "%B %e, %Y", "%FT%TZ"}) {
      const std::string one = stamp(format);
      const std::string other = stamp(format);
      EXPECT_FALSE(first_real_difference({"A " + one}, {"A " + other})) << one << " and " << other;
      EXPECT_TRUE(first_real_difference({"A " + one}, {"B " + other}));
    }
  }
}

TEST(GeneratedText, AnAnswerOfACheckIsNoTime) {
  EXPECT_EQ(first_real_difference({"a", "#define SIZEOF_LONG 8"}, {"a", "#define SIZEOF_LONG 0"}), 1);
}

TEST(GeneratedText, ARandomLineHidesNoOther) {
  EXPECT_TRUE(varies_alike({"seed 1", "big"}, {"seed 2", "big"}, {"seed 3", "big"}));
  EXPECT_FALSE(varies_alike({"seed 1", "big"}, {"seed 2", "big"}, {"seed 3", "little"}));
}

}  // namespace
}  // namespace pgoloop::reference
