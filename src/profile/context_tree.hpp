// Chooses the calling contexts that are worth keeping apart.
//
// A context is a function's innermost call sites. The inliners can use one only if each of its calls is made
// often, so the contexts with the most calls are kept, and any other is folded into the longest kept one that
// it ends with. No count is lost by that.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "unwinder.hpp"

namespace pgoloop::profile {

enum class ContextId : std::uint32_t { None };

class ContextTree {
 public:
  // First, all samples are counted.
  void count_call(Callers callers, std::uint64_t return_address, std::uint64_t weight);
  // Its calls were not seen to be made, so their contexts get only the room that is left.
  void count_stack(Callers callers, std::uint64_t weight);
  void keep_at_most(std::size_t limit);

  // Then the contexts can be looked up.
  ContextId context_of(Callers callers);
  // Return addresses, the innermost first.
  std::vector<std::uint64_t> sites_of(ContextId context) const;
  std::size_t kept() const;

 private:
  struct Node {
    ContextId shorter = ContextId::None;  // without its outermost site
    std::uint64_t outermost_site = 0;
    std::uint32_t depth = 0;
    std::uint64_t score = 0;
  };
  using Step = std::pair<std::uint32_t, std::uint64_t>;  // a context and a site

  const Node& node(ContextId id) const { return nodes_[static_cast<std::size_t>(id)]; }
  Node& node(ContextId id) { return nodes_[static_cast<std::size_t>(id)]; }
  ContextId longer(ContextId context, std::uint64_t outer_site) const;
  void count(Callers callers, std::uint64_t innermost_site, std::uint64_t score);
  ContextId after_call(ContextId caller, std::uint64_t site);

  std::vector<Node> nodes_ = {{}};
  llvm::DenseMap<Step, ContextId> longer_;
  std::uint64_t highest_dropped_score_ = 0;
  llvm::DenseMap<Step, ContextId> after_call_;
  // Of the last lookup, since the next one's callers are nearly the same.
  std::vector<std::pair<std::uint64_t, ContextId>> path_;
};

}  // namespace pgoloop::profile
