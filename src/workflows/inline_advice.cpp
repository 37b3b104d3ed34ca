#include "pgoloop/workflows/inline_advice.hpp"

#include "pgoloop/workflows/naming.hpp"
#include "pgoloop/workflows/sources.hpp"

namespace pgoloop::workflows {

std::vector<InlineDecision> gather(const DecisionSource& source) {
  std::vector<InlineDecision> all;
  source([&](const InlineDecision& decision) { all.push_back(decision); });
  return all;
}

InlineAdvice advice_on(const store::Store& store, const store::Generation& generation,
                       const fs::path& project, store::DecisionFilter filter, std::size_t most_calls) {
  // A function that is called in many places may add up to more than the hottest call.
  constexpr std::size_t enough_for_suggestions = 2000;
  if (!generation.products.profile) return {};
  filter.stayed_calls_under = generation.products.profile->hash;
  const auto limit = static_cast<std::int64_t>(std::max(most_calls, enough_for_suggestions));
  InlineAdvice advice{gather(
      decisions(store, inlines_of(generation).record, filter, store::DecisionOrder::HottestFirst, limit))};
  advice.suggestions = inlining::suggestions_for(advice.stayed_calls);
  SourceLines lines(sources_of(store, generation), project);
  for (inlining::Suggestion& each : advice.suggestions) each.source = lines.at(each.file, each.line);
  advice.stayed_calls.resize(std::min(advice.stayed_calls.size(), most_calls));
  return advice;
}

}  // namespace pgoloop::workflows
