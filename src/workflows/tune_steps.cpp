#include "pgoloop/workflows/tune_steps.hpp"

namespace pgoloop::workflows {

const std::vector<Step>& all_steps() {
  static const std::vector<Step> steps = {
      {.name = "savings",
       .change = [](Plan& plan) { plan.inlining.savings_multiplier = 128; },
       .llvm = {"-inline-savings-profitable-multiplier=64", "-inline-size-allowance=400",
                "-import-instr-limit=300"},
       .needs = Needs::Counts},
      {.name = "inline-more",
       .llvm = {"-inline-threshold=1000", "-hot-callsite-threshold=10000", "-import-instr-limit=300"},
       .needs = Needs::Counts},
      {.name = "cs-instr", .recipe = "cs-instr", .retrains = true},
      // This comes after the steps for counts, which are not tried once a sampling recipe leads.
      {.name = "csspgo", .recipe = "csspgo", .retrains = true},
      {.name = "cost-benefit",
       .change = [](Plan& plan) { plan.inlining.cost_benefit = true; },
       .needs = Needs::Samples},
      {.name = "bolt", .change = [](Plan& plan) { plan.bolt.enabled = true; }},
      {.name = "ext-tsp", .llvm = {"-enable-ext-tsp-block-placement"}, .needs = Needs::Counts},
      {.name = "no-cost-benefit",
       .change = [](Plan& plan) { plan.inlining.cost_benefit = false; },
       .needs = Needs::Counts},
      {.name = "cold-code-for-speed", .llvm = {"-pgso=false", "-inline-cold-callsite-threshold=225"}},
      {.name = "more-is-hot", .llvm = {"-profile-summary-cutoff-hot=999900"}},
      {.name = "split-functions",
       .change = [](Plan& plan) { plan.layout.split_functions = true; },
       .needs = Needs::Counts},
      {.name = "import-more", .llvm = {"-import-instr-limit=1000", "-import-cold-multiplier=1"}},
      {.name = "hfsort", .change = [](Plan& plan) { plan.layout.function_order = "hfsort"; }},
      {.name = "preinline-more",
       .change =
           [](Plan& plan) {
             plan.sampling.profgen_options = {"--sample-profile-inline-limit-max=200000",
                                              "--sample-profile-hot-inline-threshold=6000"};
           },
       .needs = Needs::Samples,
       .retrains = true},
      {.name = "one-round",
       .change = [](Plan& plan) { plan.sampling.rounds = 1; },
       .needs = Needs::Samples,
       .retrains = true},
      {.name = "inline-less", .llvm = {"-hot-callsite-threshold=1000", "-inline-threshold=150"}},
  };
  return steps;
}

bool Candidate::can_use(const Step& step) const {
  const Needs own = recipe == "csspgo" ? Needs::Samples : Needs::Counts;
  return step.needs == Needs::Anything || step.needs == own;
}

Candidate Candidate::with(const Step& step) const {
  Candidate next = *this;
  if (step.recipe.empty()) {
    next.steps.push_back(&step);
  } else {
    next.recipe = step.recipe;
    std::erase_if(next.steps, [&](const Step* kept) { return !next.can_use(*kept); });
  }
  return next;
}

std::string Candidate::name() const {
  std::string text = recipe;
  for (const Step* step : steps) text += "+" + step->name;
  return text;
}

void Candidate::apply_steps(Plan& plan) const {
  for (const Step* step : steps) {
    if (step->change != nullptr) step->change(plan);
    for (const std::string& option : step->llvm)
      plan.llvm.push_back(LlvmOption::parse(option, "the step " + step->name));
  }
}

}  // namespace pgoloop::workflows
