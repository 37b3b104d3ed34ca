// One decision of one inliner about one call.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pgoloop/support/text.hpp"

namespace pgoloop {

enum class LtoPhase { Prelink, Postlink };
inline const Strings& names_of(LtoPhase) {
  static const Strings names = {"prelink", "postlink"};
  return names;
}

// Early is the CGSCC inliner's first run, before an instrumented profile is attached.
enum class Inliner { Loader, Cgscc, Early };
inline const Strings& names_of(Inliner) {
  static const Strings names = {"loader", "cgscc", "early"};
  return names;
}

// A place in a function. Its line counts from the function's first, so edits elsewhere leave it be.
struct Frame {
  std::string function;
  int line = 0;
  int column = 0;
  int discriminator = 0;
};

struct InlineDecision {
  LtoPhase phase = LtoPhase::Prelink;
  Inliner inliner = Inliner::Cgscc;
  bool inlined = false;
  std::string unit;  // the file that was compiled, or the output that was linked
  // Symbols, with the suffixes of their build.
  std::string caller;
  std::string callee;

  // Where the call is written. That is not in `caller` if an earlier inlining copied it there.
  std::string file;
  int line = 0;
  Frame site;
  // From `site` out to `caller`. LLVM gives it for inlined calls only.
  std::vector<Frame> chain;

  std::optional<std::int64_t> cost;
  std::optional<std::int64_t> threshold;
  std::optional<std::uint64_t> hotness;
  std::string reason;  // one of a few words; see docs/inlining.md
  std::string detail;  // LLVM's own words, if it had any
};

using DecisionVisitor = std::function<void(const InlineDecision&)>;
// Gives each of some decisions to a visitor, so that millions need not be in memory.
using DecisionSource = std::function<void(const DecisionVisitor&)>;

}  // namespace pgoloop
