// How often each call runs, read from the bitcode that prelink wrote. A profile leaves an entry count on
// each function and weights on its branches, and each instruction's location names the calls that
// inlining has copied it through. So calls that are gone can still be counted.
#pragma once

#include <unordered_set>
#include <vector>

#include "call_keys.hpp"
#include "pgoloop/support/files.hpp"

namespace pgoloop::inlining {

// A call that is still in a function.
struct OpenCall {
  std::uint64_t call = 0;
  ChainKey chain;
  double per_entry = 0;  // how often it runs each time that its function does
};

struct CountedFunction {
  NameKey name = 0;
  int first_line = 0;
  double entries = 0;
  std::uint32_t first_call = 0;
  std::uint32_t call_count = 0;
};

// One copy of a call, whether inlined or not, as it was in `caller`. That may have been inlined in its turn,
// and then this is the sum over all its copies in the module.
struct CallCopy {
  NameKey caller = 0;
  std::uint64_t call = 0;
  std::uint64_t chain = 0;
  double count = 0;
};

struct FunctionHead {
  NameKey name = 0;
  std::uint64_t file = 0;
  int name_line = 0;
  int brace_line = 0;
};

struct ObjectCounts {
  std::vector<FunctionHead> heads;
  std::vector<NameKey> defined;
  std::vector<CountedFunction> functions;
  std::vector<OpenCall> calls;
  std::vector<CallCopy> copies;
};

// Only the functions in `counted` have counts. Empty if the object has no bitcode.
ObjectCounts read_counts(const fs::path& object, const std::unordered_set<NameKey>& counted);

}  // namespace pgoloop::inlining
