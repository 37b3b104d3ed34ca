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
  // Each gives the line of the name. The first goes by function, file and brace, since only all three tell
  // static functions apart. The second leaves out the function, so that it serves all instances of a
  // template.
  std::unordered_map<std::uint64_t, int> from_bitcode_;
  std::unordered_map<std::uint64_t, int> from_chains_;
};

}  // namespace pgoloop::inlining
