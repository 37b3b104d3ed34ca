// A sample has the call stack of its newest branch only. Undoing its calls and returns, one by one, gives the
// stack of each older one.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <span>

#include "machine_code.hpp"
#include "pgoloop/profile/trace.hpp"

namespace pgoloop::profile {

// Return addresses, the outermost first. `elsewhere` stands for any number of frames in other files.
using Callers = std::span<const std::uint64_t>;

// Code that ran straight through, from the target of one branch to the next branch.
struct Stretch {
  std::uint64_t start = 0;
  LocalBranch branch;
  BranchInstruction instruction;  // of that branch
};

class Unwinder {
 public:
  explicit Unwinder(MachineCode code) : code_(std::move(code)) {}

  // Visits the stretches that lie in the binary, the newest first. Gives the callers of the oldest.
  Callers unwind(const LocalSample& sample, llvm::function_ref<void(Callers, const Stretch&)> visit);

 private:
  void start_from(const LocalSample& sample);
  void undo(const LocalBranch& branch, BranchInstruction instruction);

  MachineCode code_;
  std::vector<std::uint64_t> callers_;
};

}  // namespace pgoloop::profile
