// The changes that a bisection can blame, and how each reads as a culprit.
#pragma once

#include "pgoloop/inlining/changed_calls.hpp"
#include "pgoloop/model/bisection.hpp"
#include "pgoloop/model/plan.hpp"
#include "pgoloop/profile/mixer.hpp"
#include "pgoloop/workflows/sources.hpp"

namespace pgoloop::workflows {

// A key of the plan, or one LLVM option, that bears on the optimized build.
struct PlanChange {
  std::string name;
  // As TOML has them, or as the option is spelled. Nothing if it is not set.
  std::optional<std::string> good;
  std::optional<std::string> bad;

  bool is_llvm_option() const { return name.starts_with('-'); }
  bool reshapes_profile() const { return name.ends_with("untrained") || name == "inlining.loader"; }
  void undo(const Plan& good_plan, Plan& plan) const;
  void add_undoing(const Plan& mended, Fix& fix) const;
};

// Those that only bear on training are left out, since they show as a change of the profile.
std::vector<PlanChange> plan_changes(const Plan& good, const Plan& bad);
// The recipe and the other settings that belong to a profile.
void take_training(const Plan& from, Plan& to);
// The nearest that pgoloop comes to the project's own build.
Plan without_optimizations(Plan plan);

Culprit culprit_of(const PlanChange& change);
Culprit culprit_of(const profile::Mixer::Difference& function);
Culprit culprit_of(const inlining::ChangedCall& change, bool is_inlined_in_bad, SourceLines& source);

}  // namespace pgoloop::workflows
