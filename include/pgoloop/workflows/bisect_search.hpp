// Finds which of many changes make a good build bad, in few tries. It knows nothing of what a change is.
#pragma once

#include <functional>

#include "pgoloop/model/bisection.hpp"

namespace pgoloop::workflows {

// Positions in the list of changes, in rising order.
using ChangeSet = std::vector<std::size_t>;
using JudgeChanges = std::function<TryVerdict(const ChangeSet& applied)>;

// A larger cause would be no help to anyone, and would take many tries to find.
constexpr std::size_t max_changes_in_a_cause = 4;
constexpr std::size_t max_causes = 8;

enum class SearchEnd {
  Explained,  // without the causes, the other changes are good
  NoneIsBad,  // it is bad before any change
  AllIsGood,  // it is good with every change
  Spread,     // what is left has no small cause
  Unclear,
};

struct Causes {
  SearchEnd end = SearchEnd::Explained;
  // Each is bad by itself, and good without any one of its changes.
  std::vector<ChangeSet> each;
  // The smallest set that was seen to be bad, if the search ended within it.
  ChangeSet suspects;

  ChangeSet all() const;
};

// `heats` says how likely each change is, and falls. No set is judged twice.
Causes find_causes(const std::vector<double>& heats, const JudgeChanges& judge);

// Of the first `count` changes, those that are not in `set`.
ChangeSet all_but(const ChangeSet& set, std::size_t count);

// Whether a try has `least_share` of the slowdown that is being explained. Both are measured against GOOD.
TryVerdict verdict_on(const SpeedReport& tried, double whole_ratio, double least_share);

}  // namespace pgoloop::workflows
