// A comparison as plain words and tables, which each view then escapes in its own way.
#pragma once

#include "pgoloop/support/json.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::report {

using Table = std::vector<Strings>;  // headings first

struct Section {
  std::string title;
  Strings lines;
  std::vector<Table> tables;
};

// The verdict comes first. Tables have at most `rows` below their headings.
std::vector<Section> sections_of(const Json& comparison, std::size_t rows);

std::string percent(double share);

}  // namespace pgoloop::report
