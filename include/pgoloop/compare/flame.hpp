// The counts of one profile, or of two that count alike, as a tree of callers and callees.
#pragma once

#include "pgoloop/support/text.hpp"

namespace pgoloop::compare {

// A function's share of the counts on each side, with all that it calls.
struct Flame {
  std::string name;
  double a = 0;
  double b = 0;
  std::vector<Flame> callees;  // the widest first

  void fields(auto& field) {
    field("name", name);
    field("a", a);
    field("b", b);
    field("callees", callees);
  }
};

// Narrower frames are left out, which bounds the size of a page.
constexpr double least_flame_share = 0.0002;

enum class Sides { A, B, Both };

struct FlameGraph {
  Sides sides = Sides::Both;  // with one, `a` and `b` are equal
  bool has_callers = false;
  Flame root;
};

}  // namespace pgoloop::compare
