#pragma once

#include <array>

#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::compare {

// What became of a call site. Of several copies, the earliest inlining counts.
enum class Fate : std::uint8_t { Absent, Call, Postlink, Prelink };
inline const Strings& names_of(Fate) {
  static const Strings names = {"absent", "call", "postlink", "prelink"};
  return names;
}

enum class Change { Gained, Lost, Moved, Same };
inline const Strings& names_of(Change) {
  static const Strings names = {"gained", "lost", "moved", "same"};
  return names;
}

struct SiteChange {
  Change change = Change::Same;
  Fate a = Fate::Absent;
  Fate b = Fate::Absent;
  std::string callee;
  std::string function;
  std::string file;
  int line = 0;  // in B, unless it is absent there
  std::string reason;
  // Its share of the hottest site's count, in the generation where that is higher.
  double heat = 0;
};

struct DecisionChanges {
  std::array<std::size_t, 4> counts = {};  // by Change
  std::vector<SiteChange> sites;           // changed ones first, each part hottest first
};

DecisionChanges compare_decisions(const DecisionSource& a, const DecisionSource& b, std::size_t most);

}  // namespace pgoloop::compare
