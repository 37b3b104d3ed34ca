#include "pgoloop/toolchain/option_set.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "pgoloop/toolchain/post_link.hpp"

namespace pgoloop {
namespace {

bool has(const Strings& flags, const std::string& flag) {
  return std::ranges::count(flags, flag) > 0;
}

Strings llvm_options_in(Strings flags) {
  std::erase(flags, "-Xlinker");
  Strings options;
  for (std::size_t i = 1; i < flags.size(); ++i) {
    if (flags[i - 1] == "-mllvm") options.push_back(flags[i]);
  }
  return options;
}

TEST(OptionSet, BothPhasesGetTheSameProfileAndOptions) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const auto kind = static_cast<ProfileKind>(random() % names_of(ProfileKind()).size());
    OptionSet options{.profile = ProfileUse{"/a,b/profile", kind},
                      .instrumentation = static_cast<Instrumentation>(random() % 3),
                      .counters = {.continuous = random() % 2 == 0, .atomic = random() % 2 == 0},
                      .record_inlines = random() % 2 == 0};
    for (auto count = random() % 4; count > 0; --count)
      options.set({"option-" + std::to_string(random() % 3), std::to_string(random())});

    const std::string use = is_sampled(kind) ? "-fprofile-sample-use=" : "-fprofile-use=";
    EXPECT_PRED2(has, options.prelink_flags(), use + "/a,b/profile");
    EXPECT_PRED2(has, options.postlink_flags(), use + "/a,b/profile");
    Strings prelink = llvm_options_in(options.prelink_flags());
    // These two only report staleness.
    std::erase(prelink, "-report-profile-staleness");
    std::erase(prelink, "-no-pgo-warn-mismatch-comdat-weak=0");
    EXPECT_EQ(prelink, llvm_options_in(options.postlink_flags()));
  }
}

TEST(OptionSet, ALaterOptionReplacesOneOfItsName) {
  OptionSet options;
  for (const char* word : {"-a=1", "-ab", "--a=2"}) options.set(LlvmOption::parse(word, ""));
  EXPECT_EQ(llvm_options_in(options.prelink_flags()), (Strings{"-ab", "-a=2"}));
}

TEST(OptionSet, OptionsAreReadAsPeoplePasteThem) {
  for (const char* word : {"-x=a=b", "--x=a=b", "x=a=b", " -mllvm -x=a=b ", "-mllvm=-x=a=b"})
    EXPECT_EQ(LlvmOption::parse(word, "").spelled(), "-x=a=b") << word;
}

TEST(OptionSet, WhatIsNotOneOptionIsRefused) {
  for (const char* word : {"", "-", "-mllvm", "-a -b", "=1"})
    EXPECT_THROW(LlvmOption::parse(word, ""), Error);
}

TEST(OptionSet, StrippingConflictsOnlyWhereSymbolsAreNeeded) {
  EXPECT_TRUE(OptionSet().conflicting_flags().empty());
  EXPECT_PRED2(has, OptionSet{.anchors = SampleAnchors::Probes}.conflicting_flags(), "-s");
  EXPECT_PRED2(has, OptionSet{.linker_options = {"--emit-relocs"}}.conflicting_flags(), "-s");
}

TEST(OptionSet, WithoutLtoNeitherPhaseAsksForIt) {
  const OptionSet options{.lto = Lto::None};
  EXPECT_FALSE(has(options.prelink_flags(), "-flto=thin"));
  EXPECT_FALSE(has(options.postlink_flags(), "-flto=thin"));
}

TEST(BoltOptions, AnOptionReplacesTheDefaultOfItsName) {
  const Strings all = bolt_options({"--reorder-functions=hfsort"});
  EXPECT_FALSE(has(all, "-reorder-functions=cdsort"));
  EXPECT_EQ(all.back(), "--reorder-functions=hfsort");
}

TEST(BoltOptions, AnOptionThatOnlyContainsADefaultsNameLeavesIt) {
  EXPECT_PRED2(has, bolt_options({"-skip-funcs=my-split-functions"}), "-split-functions");
}

}  // namespace
}  // namespace pgoloop
