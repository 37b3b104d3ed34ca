// LLVM's replay is exact about names, blind to copies of a call, and reports nothing. So a replay
// is a few rounds of: render the files, build, and review the build's own decisions.
#pragma once

#include <map>
#include <set>

#include "pgoloop/inlining/replay_file.hpp"
#include "pgoloop/inlining/spellings.hpp"
#include "pgoloop/toolchain/option_set.hpp"

namespace pgoloop::inlining {

enum class ReplayMode { Strict, Positive, Negative, Off };
inline const Strings& names_of(ReplayMode) {
  static const Strings names = {"strict", "positive", "negative", "off"};
  return names;
}
enum class ReplayScope { Function, Module };
inline const Strings& names_of(ReplayScope) {
  static const Strings names = {"function", "module"};
  return names;
}

struct InlinerReplay {
  ReplayMode mode = ReplayMode::Strict;
  ReplayScope scope = ReplayScope::Function;
};

struct ReplaySettings {
  InlinerReplay loader;
  InlinerReplay cgscc;

  const InlinerReplay& of(Inliner inliner) const { return inliner == Inliner::Loader ? loader : cgscc; }
};

enum class ReplayStatus { Applied, Unmatched, Overridden, Broken };
inline const Strings& names_of(ReplayStatus) {
  static const Strings names = {"applied", "unmatched", "overridden", "broken"};
  return names;
}

struct LineResult {
  ReplayLine line;
  ReplayStatus status = ReplayStatus::Unmatched;
  std::string why;
};

class Replay {
 public:
  // One line for LLVM.
  struct Key {
    std::string callee;
    std::string site;
    std::string caller;

    auto operator<=>(const Key&) const = default;
  };
  struct Lesson {
    std::set<Key> keys;
    bool site_exists = false;
  };
  // What replays of one program have learnt, by the text of each line.
  using Lessons = std::map<std::string, Lesson>;

  Replay(std::vector<ReplayLine> lines, ReplaySettings settings, std::optional<ProfileKind> profile);

  // A refusal leaves no remark, so only a build without replay can show that its call exists.
  bool needs_reference() const;
  void learn_reference(const DecisionSource& decisions, Spellings spellings);
  // True if every line was known, so that no reference is needed.
  bool recall(const Lessons& lessons);
  void add_to(Lessons& lessons) const;
  // A function with calls, known beforehand. Saves a round for strict replay of a whole module.
  void expect_caller(const std::string& symbol);

  ReplayFiles render() const;
  // True if it learnt something with which another round could do better.
  bool review(const DecisionSource& decisions, Spellings spellings);

  std::vector<LineResult> results() const;
  // Inlined in spite of strict replay, without counting always_inline.
  const std::vector<ReplayLine>& unlisted() const { return unlisted_; }

 private:
  struct Entry : Lesson {
    LineResult result;
  };
  // The chains at which each function was inlined.
  using Copies = std::multimap<std::string, std::vector<Frame>>;

  Key key_for(const std::string& callee, std::vector<Frame> chain, const std::string& caller) const;
  bool respell(Entry& entry, const Spellings& spellings) const;
  void forbid_copies(Entry& entry, const std::string& callee, const std::vector<Frame>& chain,
                     const Copies& copies) const;
  void judge(const InlineDecision& decision, std::vector<std::pair<Entry*, InlineDecision>>& leaks);
  bool should_be_frozen(const InlineDecision& decision) const;
  bool freezes_by_name(LtoPhase phase, Inliner inliner) const;
  bool is_replayed(Inliner inliner) const;
  Copies observe(const DecisionSource& decisions, Spellings& spellings);

  ReplaySettings settings_;
  bool sampled_;
  bool has_early_inliner_;
  bool with_discriminators_ = true;
  std::vector<Entry> entries_;
  std::multimap<std::string, std::size_t> by_chain_;
  std::multimap<std::string, std::size_t> by_site_;
  std::set<std::string> listed_callers_;
  std::set<std::pair<Inliner, std::string>> frozen_;
  std::vector<ReplayLine> unlisted_;
};

}  // namespace pgoloop::inlining
