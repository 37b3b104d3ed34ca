#pragma once

#include "pgoloop/model/comparison.hpp"

namespace pgoloop::site {

// A change that may explain a difference in speed. Only a bisection can prove one.
struct Suspect {
  std::string sentence;
  std::string file;  // empty if it has no place in the source
  int line = 0;
  bool is_in_a = false;  // that place, which is otherwise in B
};

// The likeliest first.
std::vector<Suspect> suspects_in(const Comparison& comparison);

}  // namespace pgoloop::site
