#include "pgoloop/inlining/changed_calls.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "call_keys.hpp"
#include "pgoloop/support/sorting.hpp"

namespace pgoloop::inlining {
namespace {

using CallKey = std::uint64_t;

CallKey with_frame(CallKey inner, const Frame& frame) {
  return combine(inner, frame.line, frame.column, key_of_name(frame.function));
}

// The key of the call as it is written, and then that of each copy on the way to this one.
std::vector<CallKey> keys_of(const InlineDecision& decision) {
  std::vector<CallKey> keys;
  for (const Frame& frame : decision.chain)
    keys.push_back(with_frame(keys.empty() ? key_of_name(decision.callee) : keys.back(), frame));
  return keys;
}

// A refusal has no chain, so this is the nearest that it comes to naming a copy.
CallKey key_in_caller(const InlineDecision& decision) {
  return with_frame(with_frame(key_of_name(decision.callee), decision.site), {decision.caller});
}

struct Inlined {
  std::unordered_set<CallKey> calls;
  std::unordered_set<CallKey> with_an_inlined_copy;
  double hottest = 1;

  explicit Inlined(const DecisionSource& decisions) {
    decisions([&](const InlineDecision& decision) {
      hottest = std::max(hottest, static_cast<double>(decision.hotness.value_or(0)));
      if (decision.chain.empty()) return;
      const std::vector<CallKey> keys = keys_of(decision);
      calls.insert(keys.back());
      with_an_inlined_copy.insert(keys.begin(), keys.end());
    });
  }

  // A call that is inlined where it is written is inlined in all its later copies.
  bool covers(const std::vector<CallKey>& keys) const {
    return std::ranges::any_of(keys, [&](CallKey key) { return calls.contains(key); });
  }
  double heat_of(const InlineDecision& decision) const {
    return static_cast<double>(decision.hotness.value_or(0)) / hottest;
  }
};

void add_refusals(std::vector<ChangedCall>& changes, const DecisionSource& refuser, const Inlined& its) {
  std::unordered_map<CallKey, std::pair<std::optional<std::string>, double>> refusals;
  for (const ChangedCall& change : changes) refusals.try_emplace(key_in_caller(change.inlining));
  refuser([&](const InlineDecision& decision) {
    const auto found = decision.inlined ? refusals.end() : refusals.find(key_in_caller(decision));
    if (found != refusals.end())
      found->second = {decision.reason, std::max(found->second.second, its.heat_of(decision))};
  });
  for (ChangedCall& change : changes) {
    const auto& [reason, heat] = refusals.at(key_in_caller(change.inlining));
    change.refusal = reason;
    change.heat = std::max(change.heat, heat);
  }
}

std::vector<ChangedCall> inlined_only_by(const DecisionSource& decisions, const Inlined& own,
                                         const Inlined& others, bool is_base) {
  std::vector<ChangedCall> changes;
  std::unordered_map<CallKey, std::size_t> positions;
  decisions([&](const InlineDecision& decision) {
    if (decision.chain.empty() || decision.reason == "always-inline") return;
    const std::vector<CallKey> keys = keys_of(decision);
    // Forbidding a call forbids all its copies, also those that the other build inlined.
    if (others.covers(keys) || (is_base && others.with_an_inlined_copy.contains(keys.back()))) return;
    const auto [position, is_new] = positions.try_emplace(keys.back(), changes.size());
    if (is_new) changes.push_back({decision, is_base});
    double& heat = changes[position->second].heat;
    heat = std::max(heat, own.heat_of(decision));
  });
  return changes;
}

}  // namespace

ReplayLine ChangedCall::line() const {
  // The CGSCC inliner can take any call, whereas the loader needs a context in the profile.
  ReplayLine line{.inlined = !is_inlined_in_base,
                  .callee = std::string(without_promotion(inlining.callee)),
                  .caller = std::string(without_promotion(inlining.caller)),
                  .chain = inlining.chain};
  for (Frame& frame : line.chain) frame.discriminator = 0;
  return line;
}

std::vector<ChangedCall> changed_calls(const DecisionSource& base, const DecisionSource& other) {
  const Inlined in_base(base);
  const Inlined in_other(other);
  std::vector<ChangedCall> changes = inlined_only_by(base, in_base, in_other, true);
  add_refusals(changes, other, in_other);
  std::vector<ChangedCall> others = inlined_only_by(other, in_other, in_base, false);
  add_refusals(others, base, in_base);
  std::ranges::move(others, std::back_inserter(changes));
  stable_sort_by(changes, std::greater<>(), &ChangedCall::heat);
  return changes;
}

}  // namespace pgoloop::inlining
