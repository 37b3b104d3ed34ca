// LLVM gives a refused call only a file and a line, which edits elsewhere move. This finds the
// function that the call is written in, which is not the caller once that has been inlined.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::inlining {

struct Definition {
  std::string_view file;
  int line = 0;
};

class SiteLocator {
 public:
  void next_module() { inlined_into_.clear(); }
  // Fills in the function and line of `decision.site`.
  void locate(InlineDecision& decision, const Definition& caller, const Definition& callee);

 private:
  struct Place {
    std::uint32_t function;
    int line;
  };
  struct Start {
    std::uint32_t function;
    std::uint64_t file;
    int line;
  };

  std::uint32_t number(const std::string& function);
  Place nearest_start(const InlineDecision& decision, const Definition& caller);

  llvm::StringMap<std::uint32_t> numbers_;
  std::vector<llvm::StringRef> functions_;
  // By a hash of file, line, column and callee. Inliners mostly meet a call in its own function first.
  llvm::DenseMap<std::uint64_t, Place> known_;
  llvm::StringMap<std::vector<Start>> inlined_into_;
};

}  // namespace pgoloop::inlining
