// What a bisection has tried and found (docs/bisect.md). `bisect --json` prints these members.
#pragma once

#include "pgoloop/model/speed.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop {

enum class TryVerdict { Good, Bad, Skipped, Unclear };
inline const Strings& names_of(TryVerdict) {
  static const Strings names = {"good", "bad", "skipped", "unclear"};
  return names;
}

struct Try {
  std::string what;
  Hash inputs;  // of its build; a resumed bisection finds it by these
  TryVerdict verdict = TryVerdict::Unclear;
  std::optional<SpeedReport> speed;  // against GOOD
  std::string detail;
  double build_seconds = 0;
  bool was_judged_twice = false;
  // Of its replay.
  std::size_t unmatched_lines = 0;
  Strings broken_lines;

  void fields(auto& field) {
    field("what", what);
    field("inputs", inputs);
    field("verdict", verdict);
    field("speed", speed);
    field("detail", detail);
    field("build_seconds", build_seconds);
    field("judged_twice", was_judged_twice);
    field("unmatched_lines", unmatched_lines);
    field("broken_lines", broken_lines);
  }
};

enum class CulpritKind { Source, Toolchain, Setting, Function, Inline };
inline const Strings& names_of(CulpritKind) {
  static const Strings names = {"source", "toolchain", "setting", "function", "inline"};
  return names;
}

struct CulpritCall {
  std::string caller;
  std::string callee;
  std::string site;
  std::string chain;
  std::string file;
  int line = 0;
  std::optional<std::string> source_line;
  bool inlined = false;  // in BAD
  // Of the side that inlined it.
  std::string phase;
  std::string inliner;
  std::string reason;
  std::optional<std::string> refusal;  // the other side's reason
  std::string unit;

  void fields(auto& field) {
    field("caller", caller);
    field("callee", callee);
    field("site", site);
    field("chain", chain);
    field("file", file);
    field("line", line);
    field("source_line", source_line);
    field("inlined", inlined);
    field("phase", phase);
    field("inliner", inliner);
    field("reason", reason);
    field("refusal", refusal);
    field("unit", unit);
  }
};

struct Culprit {
  CulpritKind kind = CulpritKind::Source;
  std::string name;
  std::string detail;
  std::size_t cause = 1;  // those with the same number are bad only together
  std::optional<CulpritCall> call;

  void fields(auto& field) {
    field("kind", kind);
    field("name", name);
    field("detail", detail);
    field("cause", cause);
    if (field.reads() && kind == CulpritKind::Inline) call.emplace();
    if (call) call->fields(field);
  }
};

enum class FixKind { Setting, Profile, Replay };
inline const Strings& names_of(FixKind) {
  static const Strings names = {"setting", "profile", "replay"};
  return names;
}

// A change to BAD that was built and found good.
struct Fix {
  FixKind kind = FixKind::Setting;
  std::optional<fs::path> file;
  Strings set;    // KEY=VALUE, as --set takes them
  Strings unset;  // keys, and LLVM options, to take out
  std::optional<SpeedReport> speed;

  void fields(auto& field) {
    field("kind", kind);
    field("file", file);
    field("set", set);
    field("unset", unset);
    field("speed", speed);
  }
};

enum class BisectionStatus { Running, Found, NoDifference, CannotTell, OutOfBudget };
inline const Strings& names_of(BisectionStatus) {
  static const Strings names = {"running", "found", "no-difference", "cannot-tell", "out-of-budget"};
  return names;
}

struct Bisection {
  std::string good;
  std::string bad;
  BisectionStatus status = BisectionStatus::Running;
  std::optional<SpeedReport> speed;  // of BAD against GOOD
  Strings findings;                  // a sentence for each step of the narrowing
  std::size_t changes = 0;           // in the last list that was searched
  std::vector<Culprit> culprits;
  std::optional<Fix> fix;
  std::optional<std::string> git_bisect;
  std::optional<fs::path> bug_report;
  std::vector<Try> history;

  void fields(auto& field) {
    field("good", good);
    field("bad", bad);
    field("status", status);
    field("speed", speed);
    field("findings", findings);
    field("changes", changes);
    field("culprits", culprits);
    field("fix", fix);
    field("git_bisect", git_bisect);
    field("bug_report", bug_report);
    field.derived("tries", history.size());
    field("history", history);
  }
};

}  // namespace pgoloop
