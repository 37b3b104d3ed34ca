// Works out how often the call of each remark ran.
//
// LLVM can say that itself, but then computes a function's block frequencies again for each of its loops,
// which makes some files compile ten times as slowly. It also gives the calls in an imported function the
// counts of the whole program, in each module that imports it.
#pragma once

#include <unordered_map>

#include "module_remarks.hpp"
#include "object_counts.hpp"

namespace pgoloop::inlining {

class Hotness {
 public:
  // `counted` are the functions that have counts in the profile.
  explicit Hotness(const std::unordered_set<NameKey>& counted) : counted_(counted) {}

  // Each of these leaves a hotness that a remark already has. All of prelink must come first.
  void of_prelink(ModuleRemarks& module, ObjectCounts object);
  // Follows the inliners from where prelink left off. A copy of a call gets its share of the original's
  // count.
  void of_postlink(ModuleRemarks& module) const;

 private:
  struct Definition {
    std::size_t object = 0;
    CountedFunction function;
  };
  class Postlink;

  const std::unordered_set<NameKey>& counted_;
  std::vector<std::vector<OpenCall>> calls_;  // by object
  std::unordered_map<NameKey, std::vector<Definition>> definitions_;
  std::unordered_map<NameKey, std::vector<std::size_t>> defining_objects_;  // the first few
};

}  // namespace pgoloop::inlining
