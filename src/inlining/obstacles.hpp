// Of a call into another file that it leaves alone, LLVM says only that it has no definition. The real
// obstacle shows in the object that defines the callee.
#pragma once

#include <unordered_map>

#include "call_keys.hpp"
#include "pgoloop/reference/link_graph.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::inlining {

class Obstacles {
 public:
  explicit Obstacles(const shim::TreeLayout& tree);

  // Replaces the reason "no-definition" where a better one is known. `link` is the output of a postlink
  // decision.
  void explain(InlineDecision& decision, const std::string& link) const;

 private:
  struct Definition {
    std::uint32_t compile = 0;
    std::uint32_t instructions = 0;
    bool has_bitcode = true;
    bool is_noinline = false;
    bool is_interposable = false;
  };

  void add_object(const fs::path& object, std::uint32_t compile);

  std::unordered_multimap<NameKey, Definition> definitions_;
  std::map<std::string, reference::Commands> compiles_by_link_;
};

}  // namespace pgoloop::inlining
