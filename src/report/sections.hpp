// A comparison as plain words and tables, which each view then escapes in its own way.
#pragma once

#include "pgoloop/report/comparison.hpp"

namespace pgoloop::report {

using Table = std::vector<Strings>;  // headings first

// What a section is about, so that a page can add its chart.
enum class Topic { Other, Speed, Settings, Profile, Size };

struct Section {
  std::string title;
  Strings lines;
  std::vector<Table> tables;
  Topic topic = Topic::Other;
};

// The verdict comes first. Tables have at most `rows` below their headings, except those of speed and
// settings.
std::vector<Section> sections_of(const Verdict& verdict, std::size_t rows);

struct SectionSize {
  std::string name;  // ".text.hot"
  std::uint64_t a = 0;
  std::uint64_t b = 0;
};

// Those that either side has.
std::vector<SectionSize> section_sizes(const SizeChanges& size);

}  // namespace pgoloop::report
