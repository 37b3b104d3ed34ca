#include "unwinder.hpp"

namespace pgoloop::profile {

using Kind = BranchInstruction::Kind;

void Unwinder::start_from(const LocalSample& sample) {
  callers_.clear();
  for (std::size_t i = sample.stack.size(); i-- > 1;) {
    const bool repeats = sample.stack[i] == elsewhere && !callers_.empty() && callers_.back() == elsewhere;
    if (!repeats) callers_.push_back(sample.stack[i]);
  }
  const bool leaf_is_elsewhere = sample.branches.front().to == elsewhere;
  if (leaf_is_elsewhere && !callers_.empty() && callers_.back() == elsewhere) callers_.pop_back();
}

void Unwinder::undo(const LocalBranch& branch, BranchInstruction instruction) {
  const bool comes_from_elsewhere = branch.from == elsewhere;
  if (instruction.kind == Kind::Return || (comes_from_elsewhere && code_.is_return_address(branch.to))) {
    callers_.push_back(branch.to);
    return;
  }
  if (instruction.kind != Kind::Call && !comes_from_elsewhere) return;
  // The stack lacks this frame if the callee had not set up its frame pointer.
  const std::uint64_t frame = comes_from_elsewhere ? elsewhere : branch.from + instruction.length;
  if (!callers_.empty() && callers_.back() == frame) callers_.pop_back();
}

Callers Unwinder::unwind(const LocalSample& sample, llvm::function_ref<void(Callers, const Stretch&)> visit) {
  start_from(sample);
  for (std::size_t i = 0; i + 1 < sample.branches.size(); ++i) {
    const LocalBranch& branch = sample.branches[i];
    if (branch.from == elsewhere && branch.to == elsewhere) continue;
    const BranchInstruction instruction = code_.at(branch.from);
    undo(branch, instruction);
    const std::uint64_t start = sample.branches[i + 1].to;
    if (branch.from != elsewhere && start <= branch.from) visit(callers_, {start, branch, instruction});
  }
  return callers_;
}

}  // namespace pgoloop::profile
