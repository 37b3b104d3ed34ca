#pragma once

#include "pgoloop/inlining/advice.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/store/inlines.hpp"

namespace pgoloop::workflows {

std::vector<InlineDecision> gather(const DecisionSource& source);

// Both lists are empty without a profile.
struct InlineAdvice {
  std::vector<InlineDecision> stayed_calls;  // the hottest first
  std::vector<inlining::Suggestion> suggestions;
};

InlineAdvice advice_on(const store::Store& store, const store::Generation& generation,
                       const fs::path& project, store::DecisionFilter filter, std::size_t most_calls);

}  // namespace pgoloop::workflows
