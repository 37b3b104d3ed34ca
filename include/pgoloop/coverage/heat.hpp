// Where a program's work is, in one form for all kinds of profile, so that any two can be compared.
#pragma once

#include "pgoloop/coverage/code_map.hpp"
#include "pgoloop/profile/trace.hpp"

namespace pgoloop::coverage {

struct FunctionHeat {
  LineCounts lines;
  double unplaced = 0;  // counts of which no line is known

  double total() const;
  void add(const FunctionHeat& more);
};

struct Heat {
  std::map<FunctionKey, FunctionHeat> functions;
  // Some of it is known only by the symbols of a binary, where a function has all that was inlined into it.
  bool is_by_symbol = false;

  double total() const;
  void add(const Heat& more);
};

// `code` gives the lines of counters and probes. For an instrumented profile it must be of a build with that
// profile, or empty.
Heat heat_of(const profile::Profile& profile, const CodeMap& code);
// For samples of a binary that has no line tables.
Heat heat_by_symbol(const std::vector<fs::path>& traces, const profile::ProfiledBinary& binary);

}  // namespace pgoloop::coverage
