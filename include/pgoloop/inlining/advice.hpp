// What could be done about the hot calls that stayed calls.
#pragma once

#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::inlining {

// For all the calls of one function that met one obstacle. The place is that of the hottest.
struct Suggestion {
  std::string callee;  // a symbol
  std::string file;
  int line = 0;
  std::optional<std::string> source;  // that line, for whoever has it to fill in
  std::size_t calls = 0;
  std::uint64_t hotness = 0;
  std::string reason;
  std::string fix;

  void fields(auto& field) {
    field("callee", callee);
    field("file", file);
    field("line", line);
    field("source", source);
    field("calls", calls);
    field("hotness", hotness);
    field("reason", reason);
    field("fix", fix);
  }
};

// Those most worth trying come first: a call costs the same whatever the callee, so it matters most for a
// small one.
std::vector<Suggestion> suggestions_for(const std::vector<InlineDecision>& stayed_calls);

}  // namespace pgoloop::inlining
