#include "steps.hpp"

namespace pgoloop::tune {

const std::vector<Step>& all_steps() {
  static const std::vector<Step> steps = {
      {.name = "savings",
       .settings = {"inlining.savings_multiplier = 128"},
       .llvm = {"-inline-savings-profitable-multiplier=64", "-inline-size-allowance=400",
                "-import-instr-limit=300"},
       .needs = Needs::Counts},
      {.name = "inline-more",
       .llvm = {"-inline-threshold=1000", "-hot-callsite-threshold=10000", "-import-instr-limit=300"},
       .needs = Needs::Counts},
      {.name = "cs-instr", .recipe = "cs-instr", .retrains = true},
      // After the steps for counts: a narrow win here would end their chances.
      {.name = "csspgo", .recipe = "csspgo", .retrains = true},
      {.name = "cost-benefit", .settings = {"inlining.cost_benefit = true"}, .needs = Needs::Samples},
      {.name = "bolt", .settings = {"bolt.enabled = true"}},
      {.name = "ext-tsp", .llvm = {"-enable-ext-tsp-block-placement"}, .needs = Needs::Counts},
      {.name = "no-cost-benefit", .settings = {"inlining.cost_benefit = false"}, .needs = Needs::Counts},
      {.name = "cold-code-for-speed", .llvm = {"-pgso=false", "-inline-cold-callsite-threshold=225"}},
      {.name = "more-is-hot", .llvm = {"-profile-summary-cutoff-hot=999900"}},
      {.name = "split-functions", .settings = {"layout.split_functions = true"}, .needs = Needs::Counts},
      {.name = "import-more", .llvm = {"-import-instr-limit=1000", "-import-cold-multiplier=1"}},
      {.name = "hfsort", .settings = {"layout.function_order = \"hfsort\""}},
      {.name = "preinline-more",
       .settings = {"sampling.profgen_options = [\"--sample-profile-inline-limit-max=200000\", "
                    "\"--sample-profile-hot-inline-threshold=6000\"]"},
       .needs = Needs::Samples,
       .retrains = true},
      {.name = "one-round", .settings = {"sampling.rounds = 1"}, .needs = Needs::Samples, .retrains = true},
      {.name = "inline-less", .llvm = {"-hot-callsite-threshold=1000", "-inline-threshold=150"}},
  };
  return steps;
}

Candidate Candidate::with(const Step& step) const {
  Candidate next = *this;
  if (step.recipe.empty()) {
    next.steps.push_back(&step);
  } else {
    next.recipe = step.recipe;
    std::erase_if(next.steps, [&](const Step* kept) {
      return kept->needs == (next.samples() ? Needs::Counts : Needs::Samples);
    });
  }
  return next;
}

std::string Candidate::name() const {
  std::string text = recipe;
  for (const Step* step : steps) text += "+" + step->name;
  return text;
}

std::string Candidate::recipe_text() const {
  std::string text =
      "# Written by 'pgoloop tune'.\ndescription = \"" + name() + "\"\nextends = \"" + recipe + "\"\n";
  Strings llvm;
  for (const Step* step : steps) {
    for (const std::string& setting : step->settings) text += setting + "\n";
    append(llvm, step->llvm);
  }
  return text + (llvm.empty() ? "" : "llvm.options = [\"" + join(llvm, "\", \"") + "\"]\n");
}

}  // namespace pgoloop::tune
