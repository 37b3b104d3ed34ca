// A comparison as plain words and tables, which each view then escapes in its own way.
#pragma once

#include "pgoloop/report/comparison.hpp"

namespace pgoloop::report {

using Table = std::vector<Strings>;  // headings first

struct Section {
  std::string title;
  Strings lines;
  std::vector<Table> tables;
  bool may_be_cut = true;
};

// The verdict comes first. Tables have at most `rows` below their headings, except those of speed and
// settings.
std::vector<Section> sections_of(const Verdict& verdict, std::size_t rows);

// "A is generation 3 (instr, release)", without the first two words.
std::string identity(const ComparedSide& side);
// How the measurement was made, and what is wrong with it.
Strings method_of(const SpeedReport& speed);
std::string blame_text(Blame blame);

struct SectionSize {
  std::string name;  // ".text.hot"
  std::uint64_t a = 0;
  std::uint64_t b = 0;
};

// Those that either side has.
std::vector<SectionSize> section_sizes(const SizeChanges& size);

}  // namespace pgoloop::report
