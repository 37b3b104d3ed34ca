// The file that people edit. Its lines are clang's own remarks, with optional words in front:
//
//   prelink cgscc src/main.c: 'leaf' inlined into 'main' at callsite other:1:10 @ main:6:10;
//   'big' will not be inlined into 'main' at callsite main:4:10;   # a comment
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::inlining {

constexpr std::uintmax_t max_replay_bytes = std::uintmax_t{1} << 30;

struct ReplayLine {
  std::size_t number = 0;  // in its file; 0 if it comes from a generation
  bool inlined = true;
  std::string callee;
  std::string caller;
  std::vector<Frame> chain;
  std::optional<LtoPhase> phase;
  Inliner inliner = Inliner::Cgscc;
  std::string unit;  // empty: every one
};

// Other compiler output, such as source excerpts and other remarks, is passed over. A line that
// is meant as a decision but is not one is bad input.
std::vector<ReplayLine> read_replay_file(const fs::path& file);

// For a decision that has a chain.
// An always_inline call needs no line, unless the loader took it: strict replay would stop that.
bool needs_replay_line(const InlineDecision& decision);
ReplayLine replay_line(const InlineDecision& decision);
std::string format_line(const ReplayLine& line);
Hash hash_of(const std::vector<ReplayLine>& lines);
std::string format_chain(const std::vector<Frame>& chain);

}  // namespace pgoloop::inlining
