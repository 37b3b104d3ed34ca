#include "pgoloop/inlining/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "pgoloop/support/sorting.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::inlining {
namespace {

constexpr std::size_t max_suggestions = 5;
// Of the best suggestion's worth.
constexpr double least_share = 0.02;
constexpr std::uint64_t least_hotness = 100;

// LLVM's own figures.
constexpr std::int64_t cost_of_an_instruction = 5;
constexpr std::int64_t usual_import_limit = 100;
constexpr std::int64_t hot_import_multiplier = 10;
constexpr std::int64_t usual_threshold = 225;
constexpr std::int64_t usual_hot_threshold = 3000;

// In a callee of this size, the call itself is about half as large a share of the work as in a tiny one.
constexpr double halving_instructions = 50;
constexpr std::int64_t most_instructions = 2000;

std::optional<std::int64_t> instructions_of(const InlineDecision& call) {
  if (!call.cost) return std::nullopt;
  return call.reason == "cost" ? *call.cost / cost_of_an_instruction : *call.cost;
}

// Empty if nothing can be done.
std::string fix_for(const InlineDecision& call) {
  const std::string name = short_name(call.callee);
  std::string attribute = fmt::format("mark {} __attribute__((always_inline))", name);
  if (instructions_of(call).value_or(0) > most_instructions) return "";
  if (call.reason == "noinline")
    return fmt::format("remove __attribute__((noinline)) from {}, or compile it with -O2", name);
  if (call.reason == "cost-benefit") return attribute + ", or set savings_multiplier = 128 under [inlining]";
  if (call.reason == "interposable")
    return fmt::format("remove __attribute__((weak)) from {}, or make it hidden", name);
  if (call.reason == "no-lto")
    return fmt::format(
        "compile the file of {} with LTO: see no_lto under [build], and the generation's notes", name);
  if (call.reason == "other-binary")
    return fmt::format("link {} into the same binary, or make it inline in a header", name);
  if (call.reason == "cost") {
    // LLVM took the call for cold, and so low an -inline-threshold would only hinder other calls.
    if (call.threshold.value_or(0) < usual_threshold) return attribute;
    const bool is_hot = call.threshold.value_or(0) >= usual_hot_threshold;
    return fmt::format(R"({}, or add "-{}-threshold={}" to options under [llvm])", attribute,
                       is_hot ? "hot-callsite" : "inline", call.cost.value_or(0) + 1);
  }
  if (call.reason != "not-imported") return "";
  // A call that LLVM takes for hot already gets a multiple of the limit.
  const std::int64_t size = call.cost.value_or(0);
  if (size <= usual_import_limit) return attribute;
  const bool is_over_hot_limit = size > usual_import_limit * hot_import_multiplier;
  return fmt::format(R"({}, or add "-import-instr-limit={}" to options under [llvm])", attribute,
                     is_over_hot_limit ? size / hot_import_multiplier + 1 : size);
}

struct Group {
  const InlineDecision* hottest = nullptr;
  std::set<std::pair<std::string, int>> places;
  std::uint64_t hotness = 0;

  double worth() const {
    const auto size = static_cast<double>(instructions_of(*hottest).value_or(halving_instructions));
    return static_cast<double>(hotness) / (1 + size / halving_instructions);
  }
};

}  // namespace

std::vector<Suggestion> suggestions_for(const std::vector<InlineDecision>& stayed_calls) {
  std::map<std::pair<std::string, std::string>, Group> by_obstacle;
  for (const InlineDecision& call : stayed_calls) {
    Group& group = by_obstacle[{bare_name(call.callee), call.reason}];
    if (group.hottest == nullptr || call.hotness > group.hottest->hotness) group.hottest = &call;
    group.places.emplace(call.file, call.line);
    group.hotness += call.hotness.value_or(0);
  }
  std::vector<Group> groups;
  for (const auto& [obstacle, group] : by_obstacle) {
    if (group.hotness >= least_hotness && !fix_for(*group.hottest).empty()) groups.push_back(group);
  }
  stable_sort_by(groups, std::greater<>(), &Group::worth);

  std::vector<Suggestion> suggestions;
  for (const Group& group : groups) {
    if (suggestions.size() == max_suggestions || group.worth() < least_share * groups.front().worth()) break;
    const InlineDecision& call = *group.hottest;
    suggestions.push_back({.callee = bare_name(call.callee),
                           .file = call.file,
                           .line = call.line,
                           .calls = group.places.size(),
                           .hotness = group.hotness,
                           .reason = call.reason,
                           .fix = fix_for(call)});
  }
  return suggestions;
}

}  // namespace pgoloop::inlining
