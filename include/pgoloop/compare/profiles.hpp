#pragma once

#include <map>

#include "pgoloop/profile/profile.hpp"

namespace pgoloop::compare {

// Shares of all the counts in each profile.
struct Shift {
  std::string name;
  double a = 0;
  double b = 0;
};

// A context with all that is below it.
struct FlameNode {
  double a = 0;
  double b = 0;
  std::map<std::string, FlameNode> callees;
};

struct ProfileChange {
  // The share that the functions have in common, which any two kinds allow.
  double function_overlap = 0;
  // The greatest change first. A context's name is its callers, outermost first, and itself.
  std::vector<Shift> functions;
  std::vector<Shift> contexts;  // empty unless both have some
  FlameNode flame;
};

ProfileChange compare_profiles(const profile::Profile& a, const profile::Profile& b, std::size_t most);

// What llvm-profdata says; nothing for kinds that it cannot compare.
std::optional<double> overlap_by_llvm(const Toolchain& toolchain, const profile::Profile& a,
                                      const profile::Profile& b);

}  // namespace pgoloop::compare
