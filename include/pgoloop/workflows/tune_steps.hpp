// What `tune` may try. Nothing here changes the CPU that a program needs, and only the runtime steps change
// what it loads or how it behaves at the edges.
#pragma once

#include "pgoloop/collect/time_shares.hpp"
#include "pgoloop/model/plan.hpp"

namespace pgoloop::workflows {

// The kind of profile that a step is of use with.
enum class Needs { Anything, Counts, Samples };

// What is known of the program once `instr` has built it.
struct ProgramFacts {
  std::optional<collect::TimeShares> time;  // absent if this machine cannot sample
  std::uint64_t code_bytes = 0;
  bool runs_shared_libraries = false;            // of its own, in training
  std::map<std::string, std::string> obstacles;  // by step

  // Without a measurement, all time is taken to be its own, but a little for everything else.
  double share_of(collect::CodeKind kind) const;
};

struct Step {
  std::string name;
  std::string recipe;  // a shipped one to switch to, or empty
  void (*change)(Plan&) = nullptr;
  Strings llvm;
  Needs needs = Needs::Anything;
  bool retrains = false;  // else the profile of the best candidate so far serves
  bool is_runtime = false;
  double handicap = 0;  // what it must gain beyond any other step, to stay
  std::string family;   // a step replaces an earlier one of its family
  // A guess at its gain, as a share of the time in the program's own code, unless `promise_for` knows better.
  double promise = 0;
  double (*promise_for)(const ProgramFacts&) = nullptr;

  double likely_gain(const ProgramFacts& facts) const;
};

const std::vector<Step>& all_steps();
// The budget may end anywhere.
std::vector<const Step*> likeliest_first(const ProgramFacts& facts);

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
