#include "differences.hpp"

#include <gtest/gtest.h>

namespace pgoloop::audit {
namespace {

Setting setting(const std::string& value) {
  return {value, value};
}

Phase phase_with(std::optional<ProfileKind> kind) {
  Phase phase{.lto = true, .probes = kind == ProfileKind::Probe, .level = 2, .profile_kind = kind};
  if (kind) phase.profile = setting("one");
  phase.profile_is_sampled = kind && is_sampled(*kind);
  return phase;
}

// Each as "INDEX NAME".
Strings found(const std::vector<Phase>& compiles, const Phase& link) {
  std::vector<const Phase*> pointers;
  for (const Phase& compile : compiles) pointers.push_back(&compile);
  Strings names;
  for (const auto& [index, mismatch] : differences(pointers, link))
    names.push_back(std::to_string(index) + " " + mismatch.name);
  return names;
}

const Phase plain = phase_with(std::nullopt);
const Phase counted = phase_with(ProfileKind::Ir);
const Phase probed = phase_with(ProfileKind::Probe);

Phase with_option(Phase phase, const std::string& name, const std::string& value) {
  phase.options[name] = setting(value);
  return phase;
}

TEST(Differences, EqualPhasesHaveNone) {
  for (const Phase& phase : {plain, counted, probed}) EXPECT_EQ(found({phase, phase}, phase), Strings{});
}

TEST(Differences, OnlyTheCompileWithAnotherProfileIsNamed) {
  Phase stale = probed;
  stale.profile = setting("two");
  EXPECT_EQ(found({probed, stale}, probed), Strings{"1 profile"});
}

TEST(Differences, TheLinkNeedsSamplesAndContextCountsButNotPlainCounts) {
  EXPECT_EQ(found({probed}, plain), Strings{"0 profile"});
  EXPECT_EQ(found({phase_with(ProfileKind::ContextSensitiveIr)}, plain), Strings{"0 profile"});
  EXPECT_EQ(found({counted}, plain), Strings{});
}

TEST(Differences, AProfileForTheLinkAloneIsAMismatchUnlessSomeCompileHasIt) {
  EXPECT_EQ(found({plain}, probed), Strings{"0 profile"});
  EXPECT_EQ(found({plain, probed}, probed), Strings{});
}

TEST(Differences, AProbeProfileNeedsProbes) {
  Phase without = probed;
  without.probes = false;
  EXPECT_EQ(found({without}, probed), Strings{"0 pseudo-probes"});
}

TEST(Differences, AnInlinerOptionMustReachBothPhases) {
  const Phase with = with_option(counted, "inline-threshold", "300");
  EXPECT_EQ(found({with}, counted), Strings{"0 inline-threshold"});
  EXPECT_EQ(found({counted}, with), Strings{"0 inline-threshold"});
  EXPECT_EQ(found({with}, with), Strings{});
}

TEST(Differences, ALoaderOptionMattersOnlyWithSamples) {
  const std::string name = "sample-profile-hot-inline-threshold";
  EXPECT_EQ(found({with_option(probed, name, "1")}, probed), Strings{"0 " + name});
  EXPECT_EQ(found({with_option(counted, name, "1")}, counted), Strings{});
}

TEST(Differences, InferenceIsOnByDefaultForProbes) {
  const std::string name = "sample-profile-use-profi";
  EXPECT_EQ(found({with_option(probed, name, "1")}, probed), Strings{});
  EXPECT_EQ(found({with_option(probed, name, "0")}, probed), Strings{"0 " + name});
}

TEST(Differences, TheLinksLevelMustBeThatOfSomeCompile) {
  Phase higher = plain;
  higher.level = 3;
  EXPECT_EQ(found({higher}, plain), Strings{"0 optimization-level"});
  EXPECT_EQ(found({higher, plain}, plain), Strings{});
}

TEST(Differences, UnoptimizedCodeIsLeftOut) {
  Phase unoptimized = with_option(plain, "inline-threshold", "300");
  unoptimized.level = 0;
  EXPECT_EQ(found({unoptimized}, plain), Strings{});
}

}  // namespace
}  // namespace pgoloop::audit
