#include "pgoloop/compare/decisions.hpp"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>

#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::compare {
namespace {

// Numbers for texts, since there may be millions of sites.
class Names {
 public:
  int text(const std::string& value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, texts_.size());
    if (is_new) texts_.push_back(entry->first());
    return entry->second;
  }
  int function(const std::string& symbol) {
    return contains(symbol, ".") || symbol.starts_with("_ZL") ? text(bare_name(symbol)) : text(symbol);
  }
  std::string operator[](int number) const { return texts_[number].str(); }

 private:
  llvm::StringMap<int> numbers_;
  std::vector<llvm::StringRef> texts_;
};

struct Site {
  int file = 0;
  int function = 0;
  int callee = 0;
  int line = 0;
  int reason = 0;
  std::array<Fate, 2> fates = {};
  std::array<float, 2> hotness = {};

  Change change() const {
    const bool before = fates[0] > Fate::Call;
    const bool after = fates[1] > Fate::Call;
    if (before != after) return after ? Change::Gained : Change::Lost;
    return before && fates[0] != fates[1] ? Change::Moved : Change::Same;
  }
};

}  // namespace

DecisionChanges compare_decisions(const DecisionSource& a, const DecisionSource& b, std::size_t most) {
  Names names;
  std::vector<Site> sites;
  llvm::DenseMap<std::tuple<int, int, int, int, int>, unsigned> index;
  std::array<float, 2> hottest = {1, 1};
  for (const int side : {0, 1}) {
    (side == 0 ? a : b)([&](const InlineDecision& decision) {
      const Site key{names.text(decision.file), names.function(decision.site.function),
                     names.function(decision.callee)};
      const auto [entry, is_new] = index.try_emplace(
          {key.file, key.function, key.callee, decision.site.line, decision.site.column}, sites.size());
      Site& site = is_new ? sites.emplace_back(key) : sites[entry->second];
      const Fate when_inlined = decision.phase == LtoPhase::Prelink ? Fate::Prelink : Fate::Postlink;
      const Fate fate = decision.inlined ? when_inlined : Fate::Call;
      if (fate >= site.fates[side]) site.reason = names.text(decision.reason);
      site.fates[side] = std::max(site.fates[side], fate);
      site.line = decision.line;
      site.hotness[side] = std::max(site.hotness[side], static_cast<float>(decision.hotness.value_or(0)));
      hottest[side] = std::max(hottest[side], site.hotness[side]);
    });
  }

  DecisionChanges changes;
  for (const Site& site : sites) ++changes.counts.at(static_cast<std::size_t>(site.change()));
  const auto heat = [&](const Site& site) {
    return std::max(site.hotness[0] / hottest[0], site.hotness[1] / hottest[1]);
  };
  most = std::min(most, sites.size());
  std::ranges::partial_sort(
      sites, sites.begin() + static_cast<std::ptrdiff_t>(most), std::greater<>(),
      [&](const Site& site) { return std::pair(site.change() != Change::Same, heat(site)); });
  sites.resize(most);
  for (const Site& site : sites) {
    changes.sites.push_back({site.change(), site.fates[0], site.fates[1], names[site.callee],
                             names[site.function], names[site.file], site.line, names[site.reason],
                             heat(site)});
  }
  return changes;
}

}  // namespace pgoloop::compare
