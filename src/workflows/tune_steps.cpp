#include "pgoloop/workflows/tune_steps.hpp"
#include "pgoloop/support/sorting.hpp"

namespace pgoloop::workflows {

namespace {

using collect::CodeKind;

// Layout matters once the code no longer fits the processor's caches.
double gain_from_layout(const ProgramFacts& facts, double if_small, double if_large) {
  constexpr std::uint64_t large = 2'000'000;
  return facts.share_of(CodeKind::Own) * (facts.code_bytes < large ? if_small : if_large);
}

// One allocator shows most of what any would gain, so the others are long shots.
double gain_from_allocator(const ProgramFacts& facts, const Strings& tried_before) {
  const bool is_first = std::ranges::all_of(
      tried_before, [&](const std::string& name) { return facts.obstacles.contains(name); });
  const double gain = 0.6 * facts.share_of(CodeKind::Allocator) + 0.1 * facts.share_of(CodeKind::Kernel);
  return is_first ? gain : gain / 20;
}

std::vector<Step> compiler_steps() {
  return {
      {.name = "savings",
       .change = [](Plan& plan) { plan.inlining.savings_multiplier = 128; },
       .llvm = {"-inline-savings-profitable-multiplier=64", "-inline-size-allowance=400",
                "-import-instr-limit=300"},
       .needs = Needs::Counts,
       .promise = 0.02},
      {.name = "inline-more",
       .llvm = {"-inline-threshold=1000", "-hot-callsite-threshold=10000", "-import-instr-limit=300"},
       .needs = Needs::Counts,
       .promise = 0.015},
      // It takes a function for cold if training ran only inlined copies of it, and other input may call it.
      {.name = "cs-instr", .recipe = "cs-instr", .retrains = true, .handicap = 0.015, .promise = 0.012},
      {.name = "csspgo", .recipe = "csspgo", .retrains = true, .promise = 0.012},
      {.name = "cost-benefit",
       .change = [](Plan& plan) { plan.inlining.cost_benefit = true; },
       .needs = Needs::Samples,
       .promise = 0.011},
      {.name = "bolt",
       .change = [](Plan& plan) { plan.bolt.enabled = true; },
       .family = "splitting",
       .promise_for = [](const ProgramFacts& facts) { return gain_from_layout(facts, 0.01, 0.04); }},
      {.name = "bolt-more",
       .change =
           [](Plan& plan) {
             plan.bolt.enabled = true;
             plan.bolt.options = {"-icf=safe", "-inline-small-functions", "-simplify-rodata-loads",
                                  "-indirect-call-promotion=all"};
           },
       .family = "splitting",
       .promise_for = [](const ProgramFacts& facts) { return gain_from_layout(facts, 0.009, 0.03); }},
      {.name = "ext-tsp",
       .llvm = {"-enable-ext-tsp-block-placement"},
       .needs = Needs::Counts,
       .promise = 0.008},
      {.name = "selects", .llvm = {"-disable-select-optimize=false"}, .promise = 0.007},
      {.name = "no-cost-benefit",
       .change = [](Plan& plan) { plan.inlining.cost_benefit = false; },
       .needs = Needs::Counts,
       .promise = 0.007},
      {.name = "cold-code-for-speed",
       .llvm = {"-pgso=false", "-inline-cold-callsite-threshold=225"},
       .promise = 0.006},
      {.name = "more-is-hot", .llvm = {"-profile-summary-cutoff-hot=999900"}, .promise = 0.006},
      // llvm-bolt splits functions too, and can crash on those that are split already.
      {.name = "split-functions",
       .change = [](Plan& plan) { plan.layout.split_functions = true; },
       .needs = Needs::Counts,
       .family = "splitting",
       .promise = 0.005},
      {.name = "import-more",
       .llvm = {"-import-instr-limit=1000", "-import-cold-multiplier=1"},
       .promise = 0.005},
      {.name = "hfsort",
       .change = [](Plan& plan) { plan.layout.function_order = "hfsort"; },
       .promise = 0.003},
      {.name = "preinline-more",
       .change =
           [](Plan& plan) {
             plan.sampling.profgen_options = {"--sample-profile-inline-limit-max=200000",
                                              "--sample-profile-hot-inline-threshold=6000"};
           },
       .needs = Needs::Samples,
       .retrains = true,
       .promise = 0.003},
      {.name = "one-round",
       .change = [](Plan& plan) { plan.sampling.rounds = 1; },
       .needs = Needs::Samples,
       .retrains = true,
       .promise = 0.003},
      {.name = "inline-less",
       .llvm = {"-hot-callsite-threshold=1000", "-inline-threshold=150"},
       .promise = 0.003},
  };
}

std::vector<Step> runtime_steps() {
  return {
      {.name = "mimalloc",
       .change = [](Plan& plan) { plan.runtime.allocator = Allocator::Mimalloc; },
       .family = "allocator",
       .promise_for = [](const ProgramFacts& facts) { return gain_from_allocator(facts, {}); }},
      {.name = "tcmalloc",
       .change = [](Plan& plan) { plan.runtime.allocator = Allocator::Tcmalloc; },
       .family = "allocator",
       .promise_for = [](const ProgramFacts& facts) { return gain_from_allocator(facts, {"mimalloc"}); }},
      {.name = "jemalloc",
       .change = [](Plan& plan) { plan.runtime.allocator = Allocator::Jemalloc; },
       .family = "allocator",
       .promise_for =
           [](const ProgramFacts& facts) { return gain_from_allocator(facts, {"mimalloc", "tcmalloc"}); }},
      {.name = "static-cxx",
       .change = [](Plan& plan) { plan.runtime.static_cxx = true; },
       .promise_for =
           [](const ProgramFacts& facts) {
             const double in_runtime = facts.share_of(CodeKind::CxxRuntime);
             return in_runtime > 0 ? 0.2 * in_runtime + 0.5 * facts.share_of(CodeKind::Loader) : 0;
           }},
      {.name = "direct-binding",
       .change = [](Plan& plan) { plan.runtime.direct_binding = true; },
       .promise_for =
           [](const ProgramFacts& facts) {
             return facts.runs_shared_libraries ? 0.03 * facts.share_of(CodeKind::Own) : 0;
           }},
      {.name = "huge-pages",
       .change = [](Plan& plan) { plan.runtime.huge_pages = true; },
       .promise_for = [](const ProgramFacts& facts) { return gain_from_layout(facts, 0, 0.01); }},
  };
}

}  // namespace

double ProgramFacts::share_of(CodeKind kind) const {
  if (time) return (*time)[kind];
  return kind == CodeKind::Own ? 1 : 0.02;
}

double Step::likely_gain(const ProgramFacts& facts) const {
  return promise_for != nullptr ? promise_for(facts) : promise * facts.share_of(CodeKind::Own);
}

const std::vector<Step>& all_steps() {
  static const std::vector<Step> steps = [] {
    std::vector<Step> all = compiler_steps();
    for (const Step& step : runtime_steps()) all.emplace_back(step).is_runtime = true;
    return all;
  }();
  return steps;
}

std::vector<const Step*> likeliest_first(const ProgramFacts& facts) {
  std::vector<const Step*> steps;
  for (const Step& step : all_steps()) steps.push_back(&step);
  stable_sort_by(steps, std::greater<>(), [&](const Step* step) { return step->likely_gain(facts); });
  return steps;
}

bool Candidate::can_use(const Step& step) const {
  const Needs own = recipe == "csspgo" ? Needs::Samples : Needs::Counts;
  return step.needs == Needs::Anything || step.needs == own;
}

Candidate Candidate::with(const Step& step) const {
  Candidate next = *this;
  if (step.recipe.empty()) {
    std::erase_if(next.steps,
                  [&](const Step* kept) { return !step.family.empty() && kept->family == step.family; });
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
