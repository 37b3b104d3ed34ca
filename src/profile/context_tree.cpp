#include "context_tree.hpp"

#include <algorithm>
#include <numeric>

#include "pgoloop/support/sorting.hpp"

namespace pgoloop::profile {
namespace {

// llvm-profgen's work for each probe grows with the depth, and no inliner goes further.
constexpr std::uint32_t max_depth = 16;
// In samples that have the call on their stack.
constexpr std::uint64_t score_of_call = 1024;
// Each time that the tree has grown by this much, a context needs one more call before it is split further.
constexpr std::size_t nodes_per_call_needed = 100'000;

}  // namespace

ContextId ContextTree::longer(ContextId context, std::uint64_t outer_site) const {
  return longer_.lookup({static_cast<std::uint32_t>(context), outer_site});
}

void ContextTree::count(Callers callers, std::uint64_t innermost_site, std::uint64_t score) {
  const std::uint64_t needed = nodes_.size() / nodes_per_call_needed * score_of_call;
  ContextId context = ContextId::None;
  for (std::uint64_t site = innermost_site; site != elsewhere;) {
    const std::uint32_t depth = node(context).depth + 1;
    const auto [found, is_new] =
        longer_.try_emplace({static_cast<std::uint32_t>(context), site}, ContextId(nodes_.size()));
    if (is_new) nodes_.push_back({context, site, depth});
    context = found->second;
    node(context).score += score;
    if (depth == max_depth || depth > callers.size() || node(context).score <= needed) return;
    site = callers[callers.size() - depth];
  }
}

void ContextTree::count_call(Callers callers, std::uint64_t return_address, std::uint64_t weight) {
  count(callers, return_address, weight * score_of_call);
}

void ContextTree::count_stack(Callers callers, std::uint64_t weight) {
  for (std::size_t frame = 0; frame < callers.size(); ++frame)
    count(callers.first(frame), callers[frame], weight);
}

void ContextTree::keep_at_most(std::size_t limit) {
  std::vector<std::uint32_t> by_depth(nodes_.size() - 1);
  std::iota(by_depth.begin(), by_depth.end(), 1);
  stable_sort_by(by_depth, std::less<>(), [&](std::uint32_t index) { return nodes_[index].depth; });

  // A context is worth no more than its caller's, which is itself without the innermost site.
  std::vector<ContextId> callers(nodes_.size());
  std::vector<std::uint64_t> scores;
  for (const std::uint32_t index : by_depth) {
    Node& context = nodes_[index];
    if (context.depth > 1) {
      callers[index] = longer(callers[static_cast<std::size_t>(context.shorter)], context.outermost_site);
      context.score = std::min({context.score, node(callers[index]).score, node(context.shorter).score});
    }
    scores.push_back(context.score);
  }
  if (scores.size() <= limit) return;
  const auto first_dropped = scores.begin() + static_cast<std::ptrdiff_t>(limit);
  std::ranges::nth_element(scores, first_dropped, std::greater<>());
  highest_dropped_score_ = *first_dropped;
}

std::size_t ContextTree::kept() const {
  return std::ranges::count_if(nodes_, [&](const Node& each) { return each.score > highest_dropped_score_; });
}

ContextId ContextTree::after_call(ContextId caller, std::uint64_t site) {
  const auto [known, is_new] = after_call_.try_emplace({static_cast<std::uint32_t>(caller), site});
  if (!is_new) return known->second;
  std::vector<std::uint64_t> sites = sites_of(caller);
  sites.insert(sites.begin(), site);
  for (const std::uint64_t outer_site : sites) {
    const ContextId next = longer(known->second, outer_site);
    if (node(next).score <= highest_dropped_score_) break;
    known->second = next;
  }
  return known->second;
}

ContextId ContextTree::context_of(Callers callers) {
  std::size_t same = 0;
  while (same < std::min(callers.size(), path_.size()) && path_[same].first == callers[same]) ++same;
  path_.resize(same);
  ContextId context = path_.empty() ? ContextId::None : path_.back().second;
  for (const std::uint64_t site : callers.subspan(same)) {
    context = after_call(context, site);
    path_.emplace_back(site, context);
  }
  return context;
}

std::vector<std::uint64_t> ContextTree::sites_of(ContextId context) const {
  std::vector<std::uint64_t> sites;
  for (; context != ContextId::None; context = node(context).shorter)
    sites.push_back(node(context).outermost_site);
  std::ranges::reverse(sites);
  return sites;
}

}  // namespace pgoloop::profile
