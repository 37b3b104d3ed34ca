// The numbers that a benchmark prints.
#pragma once

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::compare {

struct Figure {
  std::string name;     // empty for that of `pattern` under [bench]
  std::string pattern;  // empty: the last number
  bool higher_is_better = false;

  void fields(auto& field) {
    field("name", name);
    field("pattern", pattern);
    field("higher_is_better", higher_is_better);
  }
};

// Bad input unless it is empty, or an expression with a group.
void check_pattern(const std::string& pattern);
// `side` is for the message if there is no such figure.
double read_figure(const Figure& figure, const fs::path& output, const std::string& side);

}  // namespace pgoloop::compare
