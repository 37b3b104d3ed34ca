#pragma once

#include <map>
#include <set>

#include "pgoloop/compare/flame.hpp"
#include "pgoloop/profile/profile.hpp"

namespace pgoloop::compare {

// Shares of all the counts in each profile.
struct Shift {
  std::string name;
  double a = 0;
  double b = 0;
};

struct ProfileChange {
  // The share that the functions have in common, which any two kinds allow.
  double function_overlap = 0;
  // The greatest change first. A context's name is its callers, outermost first, and itself.
  std::vector<Shift> functions;
  std::vector<Shift> contexts;  // empty unless both have some
  // One for both, or else one for each.
  std::vector<FlameGraph> flames;
};

// A counter counts an edge before inlining, and a sample a line or a block after it. So the shares of two
// kinds differ even for the same training.
bool count_alike(ProfileKind a, ProfileKind b);

// The lists are empty unless they count alike.
ProfileChange compare_profiles(const profile::Profile& a, const profile::Profile& b);
FlameGraph flame_of(const profile::Profile& profile, Sides side);

// What llvm-profdata says; nothing for kinds that it cannot compare.
std::optional<double> overlap_by_llvm(const Toolchain& toolchain, const profile::Profile& a,
                                      const profile::Profile& b);

// A short name for each function of some profiles, and a longer one only where two would have the same.
class FunctionLabels {
 public:
  // Each list has the names in one profile. A static function's name depends on where it was built, so those
  // of one name in two profiles are the same function unless either has several.
  explicit FunctionLabels(const std::vector<std::set<std::string>>& profiles);

  const std::string& operator[](const std::string& name) const { return labels_.at(name); }

 private:
  std::map<std::string, std::string> labels_;
};

}  // namespace pgoloop::compare
