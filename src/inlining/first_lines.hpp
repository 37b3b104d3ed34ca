// A remark places a function at its opening brace, but a chain and the bitcode count from the line of its
// name. Unless the two are brought together, one call has two sites, and a function is not found.
#pragma once

#include <unordered_map>

#include "module_remarks.hpp"
#include "object_counts.hpp"

namespace pgoloop::inlining {

class FirstLines {
 public:
  void add(const std::vector<FunctionHead>& heads);
  // Moves the starts of its callers and callees to their names. Without bitcode, that is known only for a
  // function in which a call has been inlined.
  void correct(ModuleRemarks& module);

 private:
  // By the function and the line of its brace, since static functions may share a name.
  std::unordered_map<std::uint64_t, int> name_lines_;
};

}  // namespace pgoloop::inlining
