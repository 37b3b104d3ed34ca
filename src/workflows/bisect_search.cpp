// A binary search finds the shortest run of changes, from the hottest on, that is bad. Its last change is
// needed. If that is not bad alone, the same search finds its partner among those before it.
#include "pgoloop/workflows/bisect_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace pgoloop::workflows {
namespace {

ChangeSet joined(const ChangeSet& a, const ChangeSet& b) {
  ChangeSet both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

ChangeSet first_of(ChangeSet set, std::size_t count) {
  set.resize(count);
  return set;
}

class Search {
 public:
  Search(const std::vector<double>& heats, const JudgeChanges& judge) : judge_(judge) {
    // Half of the odds are spread evenly, so that a cold cause costs only about one try more.
    const double total = std::accumulate(heats.begin(), heats.end(), 0.0);
    for (const double heat : heats)
      odds_.push_back((total > 0 ? heat / total : 0) + 1 / static_cast<double>(heats.size()));
  }

  Causes run() {
    try {
      for (ChangeSet rest = all_but({}, odds_.size());;) {
        causes_.suspects = rest;
        if (causes_.each.size() == max_causes) throw Ended{SearchEnd::Spread};
        causes_.each.push_back(one_cause_in(rest));
        causes_.suspects = rest = all_but(causes_.all(), odds_.size());
        if (!is_bad(rest)) break;
      }
      causes_.suspects.clear();
    } catch (const Ended& ended) {
      causes_.end = ended.how;
    }
    return causes_;
  }

 private:
  struct Ended {
    SearchEnd how;
  };

  TryVerdict verdict_of(const ChangeSet& set) {
    if (!verdicts_.contains(set)) verdicts_.emplace(set, judge_(set));
    return verdicts_.at(set);
  }

  bool is_bad(const ChangeSet& set) {
    const TryVerdict verdict = verdict_of(set);
    if (verdict != TryVerdict::Good && verdict != TryVerdict::Bad) throw Ended{SearchEnd::Unclear};
    if (verdict == TryVerdict::Bad && set.size() < causes_.suspects.size()) causes_.suspects = set;
    return verdict == TryVerdict::Bad;
  }

  // Strictly between the two, with even odds on each side.
  std::size_t middle(const ChangeSet& candidates, std::size_t low, std::size_t high) const {
    double half = 0;
    for (std::size_t i = low; i < high; ++i) half += odds_[candidates[i]] / 2;
    std::size_t at = low + 1;
    for (double before = odds_[candidates[low]]; at + 1 < high && before + odds_[candidates[at]] / 2 < half;)
      before += odds_[candidates[at++]];
    return at;
  }

  // The length of the shortest start of `candidates` that is bad together with `found`.
  std::size_t shortest_bad_start(const ChangeSet& found, const ChangeSet& candidates) {
    const auto start = [&](std::size_t length) { return joined(found, first_of(candidates, length)); };
    std::size_t low = 0;
    std::size_t high = candidates.size();
    while (high - low > 1) {
      std::size_t at = middle(candidates, low, high);
      for (const std::size_t other : {(low + at + 1) / 2, (at + high) / 2}) {
        if (verdict_of(start(at)) == TryVerdict::Skipped) at = other;
      }
      (is_bad(start(at)) ? high : low) = at;
    }
    // The two ends were taken on trust, and are tried only if the answer rests on them.
    if (is_bad(start(low))) throw Ended{SearchEnd::NoneIsBad};
    if (!is_bad(start(high))) throw Ended{SearchEnd::AllIsGood};
    return high;
  }

  ChangeSet one_cause_in(ChangeSet candidates) {
    ChangeSet found;
    do {
      if (found.size() == max_changes_in_a_cause) throw Ended{SearchEnd::Spread};
      candidates.resize(shortest_bad_start(found, candidates));
      found = joined(found, {candidates.back()});
      candidates.pop_back();
    } while (!is_bad(found));
    // One wrong verdict on the way would have added a change that is not needed.
    for (const std::size_t change : ChangeSet(found)) {
      ChangeSet without = found;
      std::erase(without, change);
      if (!without.empty() && is_bad(without)) found = without;
    }
    return found;
  }

  const JudgeChanges& judge_;
  std::vector<double> odds_;
  std::map<ChangeSet, TryVerdict> verdicts_;
  Causes causes_;
};

}  // namespace

ChangeSet Causes::all() const {
  ChangeSet set;
  for (const ChangeSet& cause : each) set = joined(set, cause);
  return set;
}

Causes find_causes(const std::vector<double>& heats, const JudgeChanges& judge) {
  return Search(heats, judge).run();
}

ChangeSet all_but(const ChangeSet& set, std::size_t count) {
  ChangeSet others;
  for (std::size_t change = 0; change < count; ++change) {
    if (!std::ranges::binary_search(set, change)) others.push_back(change);
  }
  return others;
}

TryVerdict verdict_on(const SpeedReport& tried, double whole_ratio, double least_share) {
  // This near the line either verdict will do, or a try that lies on it could never be decided.
  constexpr double leeway = 0.4;
  if (!tried.interval) return TryVerdict::Unclear;
  const auto share = [&](double ratio) { return std::log(ratio) / std::log(whole_ratio); };
  if (share(tried.ratio) >= least_share)
    return share(tried.high()) > least_share * (1 - leeway) ? TryVerdict::Bad : TryVerdict::Unclear;
  return share(tried.low()) < least_share * (1 + leeway) ? TryVerdict::Good : TryVerdict::Unclear;
}

}  // namespace pgoloop::workflows
