#include "folded_samples.hpp"

#include <algorithm>

namespace pgoloop::profile {

using Kind = BranchInstruction::Kind;

void FoldedSamples::count_contexts(const LocalSample& sample) {
  const Callers oldest = unwinder_.unwind(sample, [&](Callers callers, const Stretch& stretch) {
    if (stretch.instruction.kind == Kind::Call && stretch.branch.to != elsewhere)
      contexts_.count_call(callers, stretch.branch.from + stretch.instruction.length, sample.weight);
  });
  contexts_.count_stack(oldest, sample.weight);
}

void FoldedSamples::count_stretches(const LocalSample& sample) {
  unwinder_.unwind(sample, [&](Callers callers, const Stretch& stretch) {
    const auto context = static_cast<std::uint32_t>(contexts_.context_of(callers));
    const std::uint64_t target = stretch.instruction.kind == Kind::Return ? elsewhere : stretch.branch.to;
    Counted& counted = counts_[{context, stretch.start, stretch.branch.from, target}];
    counted.weight += sample.weight;
    counted.instruction = stretch.instruction;
  });
}

// Its stack is as the stretch's branch leaves it.
LocalSample FoldedSamples::sample_for(const Key& key) const {
  const auto& [context, start, from, to] = key;
  const Counted& counted = counts_.at(key);
  LocalSample sample{.weight = counted.weight,
                     .stack = contexts_.sites_of(ContextId(context)),
                     .branches = {{from, to}, {elsewhere, start}}};
  if (counted.instruction.kind == Kind::Call) {
    sample.stack.insert(sample.stack.begin(), from + counted.instruction.length);
  } else if (counted.instruction.kind == Kind::Return && !sample.stack.empty()) {
    sample.branches.front().to = sample.stack.front();
    sample.stack.erase(sample.stack.begin());
  }
  // llvm-profgen drops a sample whose leaf is in a prologue, and otherwise takes the leaf from the branch.
  sample.stack.insert(sample.stack.begin(), elsewhere);
  return sample;
}

void FoldedSamples::for_each_sample(llvm::function_ref<void(const LocalSample&)> visit) const {
  std::vector<std::pair<std::uint64_t, Key>> by_outermost_place;
  for (const auto& [key, counted] : counts_) {
    const auto& [context, start, from, to] = key;
    const std::vector<std::uint64_t> sites = contexts_.sites_of(ContextId(context));
    by_outermost_place.emplace_back(sites.empty() ? from : sites.back(), key);
  }
  std::ranges::sort(by_outermost_place);
  for (const auto& [place, key] : by_outermost_place) visit(sample_for(key));
}

}  // namespace pgoloop::profile
