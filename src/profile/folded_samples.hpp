// llvm-profgen's time and memory grow with the number of calling contexts, of which a large program has
// millions. So it gets each stretch of code once for each context that is kept, with a count.
#pragma once

#include <tuple>

#include "context_tree.hpp"

namespace pgoloop::profile {

// It must see all samples twice.
class FoldedSamples {
 public:
  explicit FoldedSamples(MachineCode code) : unwinder_(std::move(code)) {}

  void count_contexts(const LocalSample& sample);
  void keep_contexts(std::size_t limit) { contexts_.keep_at_most(limit); }
  void count_stretches(const LocalSample& sample);

  std::size_t contexts() const { return contexts_.kept(); }
  std::size_t stretches() const { return counts_.size(); }
  // A sample of two branches for each stretch. Those under one outermost call are neighbours, since
  // llvm-profgen needs them together to find the frames that tail calls hide.
  void for_each_sample(llvm::function_ref<void(const LocalSample&)> visit) const;

 private:
  // A context, and the stretch's start, branch and target.
  using Key = std::tuple<std::uint32_t, std::uint64_t, std::uint64_t, std::uint64_t>;
  struct Counted {
    std::uint64_t weight = 0;
    BranchInstruction instruction;
  };

  LocalSample sample_for(const Key& key) const;

  Unwinder unwinder_;
  ContextTree contexts_;
  llvm::DenseMap<Key, Counted> counts_;
};

}  // namespace pgoloop::profile
