// What the search may try. Nothing here changes a program's meaning or the CPU that it needs.
#pragma once

#include "pgoloop/support/text.hpp"

namespace pgoloop::tune {

enum class Needs { Anything, Counts, Samples };

struct Step {
  std::string name;
  std::string recipe;  // a shipped one to switch to, or empty
  Strings settings;    // lines of a recipe file
  Strings llvm;
  Needs needs = Needs::Anything;
  bool retrains = false;
};

// The likeliest first, since the budget may end anywhere.
const std::vector<Step>& all_steps();

struct Candidate {
  std::string recipe = "instr";
  std::vector<const Step*> steps;

  Candidate with(const Step& step) const;
  bool samples() const { return recipe == "csspgo"; }
  std::string name() const;
  std::string recipe_text() const;
};

}  // namespace pgoloop::tune
