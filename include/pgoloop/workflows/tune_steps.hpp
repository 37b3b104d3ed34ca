// What `tune` may try. Nothing here changes a program's meaning or the CPU that it needs.
#pragma once

#include "pgoloop/model/plan.hpp"

namespace pgoloop::workflows {

// The kind of profile that a step is of use with.
enum class Needs { Anything, Counts, Samples };

struct Step {
  std::string name;
  std::string recipe;  // a shipped one to switch to, or empty
  void (*change)(Plan&) = nullptr;
  Strings llvm;
  Needs needs = Needs::Anything;
  bool retrains = false;  // else the profile of the best candidate so far serves
};

// The likeliest first, since the budget may end anywhere.
const std::vector<Step>& all_steps();

// A shipped recipe, and the steps on top of it.
struct Candidate {
  std::string recipe = "instr";
  std::vector<const Step*> steps;

  bool can_use(const Step& step) const;
  // A step that switches the recipe drops those that the new one has no use for.
  Candidate with(const Step& step) const;
  // Context-sensitive counts fit only the inlining that they were counted under.
  bool always_retrains() const { return recipe == "cs-instr"; }
  // "instr+savings+bolt".
  std::string name() const;
  // To the plan of its recipe.
  void apply_steps(Plan& plan) const;
};

}  // namespace pgoloop::workflows
