// The totals of a build's inline decisions, and what became of a replay (docs/inlining.md).
#pragma once

#include <optional>
#include <vector>

#include "pgoloop/model/ids.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {

// A chain of calls that the preinliner wanted inlined, and the sample loader did not inline.
struct MissedContext {
  Strings functions;  // from the outermost caller to the callee
  std::uint64_t samples = 0;

  void fields(auto& field) {
    field("functions", functions);
    field("samples", samples);
  }
};

struct PreinlinerReport {
  std::size_t asked = 0;
  std::size_t done = 0;
  std::vector<MissedContext> not_done;  // the hottest

  void fields(auto& field) {
    field("asked", asked);
    field("done", done);
    field("not_done", not_done);
  }
};

struct InlineRecord {
  StageId record{};  // the stage under which the store has the decisions themselves
  std::size_t decisions = 0;
  std::size_t inlined = 0;
  bool complete = true;
  Strings holes;
  std::optional<PreinlinerReport> preinliner;

  void fields(auto& field) {
    field("record", record);
    field("decisions", decisions);
    field("inlined", inlined);
    field("complete", complete);
    field("holes", holes);
    field("preinliner", preinliner);
  }
};

struct ReplayProblem {
  std::string status;
  std::optional<std::size_t> line;  // in the replay file
  std::string text;
  std::string why;

  void fields(auto& field) {
    field("status", status);
    field("line", line);
    field("text", text);
    field("why", why);
  }
};

struct ReplayReport {
  std::string source;
  std::optional<Hash> lines_hash;
  int builds = 0;
  std::size_t applied = 0;
  std::size_t unmatched = 0;
  std::size_t overridden = 0;
  std::size_t broken = 0;
  std::size_t unlisted = 0;
  std::vector<ReplayProblem> problems;  // the first of each status

  void fields(auto& field) {
    field("source", source);
    field.if_set("lines_hash", lines_hash);
    field("builds", builds);
    field("applied", applied);
    field("unmatched", unmatched);
    field("overridden", overridden);
    field("broken", broken);
    field("unlisted", unlisted);
    field("problems", problems);
  }
};

}  // namespace pgoloop
