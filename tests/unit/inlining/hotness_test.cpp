#include "hotness.hpp"

#include <gtest/gtest.h>

namespace pgoloop::inlining {
namespace {

// Each function calls the next on its first line, in the first column.
enum Function : TextId { Main = 1, Middle, Leaf, Other };
const Strings names = {"", "main", "middle", "leaf", "other"};

NameKey key(Function function) {
  return key_of_name(names[function]);
}

struct Remarks : ModuleRemarks {
  Remarks() { texts = names; }

  Remarks& refused(Function callee, Function caller) {
    remarks.push_back({.caller = caller, .callee = callee, .call = {0, 1, 1}});
    return *this;
  }
  Remarks& inlined(Function callee, const std::vector<Function>& chain, Inliner by = Inliner::Cgscc) {
    refused(callee, chain.back());
    remarks.back().inlined = true;
    remarks.back().inliner = by;
    remarks.back().first_frame = frames.size();
    remarks.back().frame_count = chain.size();
    for (const Function function : chain) frames.push_back({function, 1, 1});
    return *this;
  }

  // One letter each.
  std::string inliners() {
    name_inliners(*this, true);
    std::string letters;
    for (const Remark& remark : remarks) letters += name_of(*remark.inliner).front();
    return letters;
  }
};

ObjectCounts object_with(Function function, double entries, Function callee, double per_entry) {
  return {.defined = {key(function)},
          .functions = {{.name = key(function), .entries = entries, .call_count = 1}},
          .calls = {{key_of_call(key(callee), 1, 1), ChainKey::of_frame(key(function), 1, 1), per_entry}}};
}

// `middle` runs 1,000 times in all, 30 of them from `main`, and calls `leaf` twice each time.
std::vector<std::uint64_t> postlink_hotness(Remarks module) {
  const std::unordered_set<NameKey> counted;
  Hotness hotness(counted);
  Remarks none;
  hotness.of_prelink(none, object_with(Main, 1, Middle, 30));
  hotness.of_prelink(none, object_with(Middle, 1000, Leaf, 2));
  hotness.of_postlink(module);
  std::vector<std::uint64_t> counts;
  for (const Remark& remark : module.remarks) counts.push_back(remark.hotness.value());
  return counts;
}

using Counts = std::vector<std::uint64_t>;

TEST(Hotness, AFunctionInItsOwnModuleHasItsWholeCount) {
  EXPECT_EQ(postlink_hotness(Remarks().refused(Leaf, Middle)), Counts{2000});
}

TEST(Hotness, AnImportedFunctionAndItsCopyHaveThisModulesShare) {
  EXPECT_EQ(
      postlink_hotness(Remarks().refused(Leaf, Middle).inlined(Middle, {Main}).inlined(Leaf, {Middle, Main})),
      (Counts{60, 30, 60}));
}

TEST(Hotness, AnImportedFunctionThatIsNotInlinedNeverRunsHere) {
  EXPECT_EQ(postlink_hotness(Remarks().refused(Leaf, Middle).refused(Middle, Main)), (Counts{0, 30}));
}

TEST(EarlyInliner, TheMainRunBeginsWhereCallersRepeat) {
  EXPECT_EQ(Remarks()
                .refused(Leaf, Middle)
                .refused(Middle, Main)
                .refused(Leaf, Middle)
                .inlined(Middle, {Main})
                .inliners(),
            "eecc");
}

TEST(EarlyInliner, WithOneCallerItBeginsWhereCallsRepeat) {
  EXPECT_EQ(
      Remarks().refused(Leaf, Main).refused(Other, Main).refused(Leaf, Main).refused(Other, Main).inliners(),
      "eecc");
}

TEST(EarlyInliner, WhatItInlinedIsItsOwn) {
  EXPECT_EQ(Remarks()
                .refused(Leaf, Middle)
                .inlined(Middle, {Main}, Inliner::Early)
                .refused(Leaf, Main)
                .refused(Leaf, Main)
                .inliners(),
            "eeec");
}

}  // namespace
}  // namespace pgoloop::inlining
