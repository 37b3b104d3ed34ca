// Holds the lines against a build's decisions, and learns from the difference.
#include "pgoloop/inlining/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::inlining {
namespace {

// For one line. Past these, a leak is reported instead of prevented.
constexpr std::size_t max_keys = 4096;
constexpr std::size_t max_chain = 32;

// The same in every build of the same source.
std::string identity(const std::string& callee, std::span<const Frame> chain) {
  std::string text = bare_name(callee);
  for (const Frame& frame : chain)
    text += fmt::format(" {}:{}:{}", bare_name(frame.function), frame.line, frame.column);
  return text;
}

}  // namespace

Replay::Replay(std::vector<ReplayLine> lines, ReplaySettings settings, std::optional<ProfileKind> profile)
    : settings_(settings),
      sampled_(profile && is_sampled(*profile)),
      has_early_inliner_(has_early_inliner(profile)) {
  for (ReplayLine& line : lines) {
    const bool recorded_here = !line.unit.empty();
    if (line.inliner == Inliner::Loader ? !sampled_ : line.inliner == Inliner::Early && !has_early_inliner_)
      line.inliner = Inliner::Cgscc;
    const ReplayMode mode = settings_.of(line.inliner).mode;
    if (mode == ReplayMode::Off) continue;
    line.inlined &= mode != ReplayMode::Negative;
    // Discriminators tell apart the calls of one macro, but only builds like ours number them alike.
    with_discriminators_ &= recorded_here && line.inlined;
    by_chain_.emplace(identity(line.callee, line.chain), entries_.size());
    by_site_.emplace(identity(line.callee, {&line.chain.front(), 1}), entries_.size());
    entries_.emplace_back().result.line = std::move(line);
  }
  for (Entry& entry : entries_) {
    respell(entry, {});
    const ReplayLine& line = entry.result.line;
    if (!line.inlined) continue;
    // A function that only one inliner's lines name is frozen for the other too.
    listed_callers_.insert(bare_name(line.caller));
    frozen_.insert({{Inliner::Loader, line.caller}, {Inliner::Cgscc, line.caller}});
  }
}

bool Replay::needs_reference() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return !entry.result.line.inlined; });
}

bool Replay::recall(const Lessons& lessons) {
  bool knows_all = true;
  for (Entry& entry : entries_) {
    const auto found = lessons.find(format_line(entry.result.line));
    knows_all &= found != lessons.end();
    if (found != lessons.end()) static_cast<Lesson&>(entry) = found->second;
  }
  return knows_all;
}

void Replay::add_to(Lessons& lessons) const {
  for (const Entry& entry : entries_)
    lessons[format_line(entry.result.line)] = {entry.keys, entry.site_exists};
}

void Replay::expect_caller(const std::string& symbol) {
  if (settings_.cgscc.scope == ReplayScope::Module) frozen_.emplace(Inliner::Cgscc, symbol);
}

Replay::Key Replay::key_for(const std::string& callee, std::vector<Frame> chain,
                            const std::string& caller) const {
  for (Frame& frame : chain) frame.discriminator = with_discriminators_ ? frame.discriminator : 0;
  return {callee, format_chain(chain), caller};
}

bool Replay::respell(Entry& entry, const Spellings& spellings) const {
  const ReplayLine& line = entry.result.line;
  std::vector<std::vector<Frame>> chains = {{}};
  for (Frame frame : line.chain) {
    std::vector<std::vector<Frame>> longer;
    for (const std::string& name : spellings.in_frames(frame.function)) {
      frame.function = name;
      for (const std::vector<Frame>& chain : chains) {
        if (longer.size() < max_keys) longer.emplace_back(chain).push_back(frame);
      }
    }
    chains = std::move(longer);
  }
  const std::size_t before = entry.keys.size();
  Strings callers = spellings.as_symbols(line.caller);
  // LLVM looks at the caller only to tell which functions a strict replay covers.
  if (settings_.loader.mode != ReplayMode::Strict && settings_.cgscc.mode != ReplayMode::Strict)
    callers.resize(1);
  for (const std::string& callee : spellings.as_symbols(line.callee)) {
    for (const std::string& caller : callers) {
      for (const std::vector<Frame>& chain : chains) {
        if (entry.keys.size() < max_keys) entry.keys.insert(key_for(callee, chain, caller));
      }
    }
  }
  return entry.keys.size() > before;
}

// Where the function around a call is inlined, the call is copied, and its key grows.
void Replay::forbid_copies(Entry& entry, const std::string& callee, const std::vector<Frame>& chain,
                           const Copies& copies) const {
  if (entry.keys.size() >= max_keys || chain.size() > max_chain) return;
  entry.keys.insert(key_for(callee, chain, chain.back().function));
  for (auto [copy, end] = copies.equal_range(chain.back().function); copy != end; ++copy) {
    std::vector<Frame> longer = chain;
    longer.insert(longer.end(), copy->second.begin(), copy->second.end());
    if (!entry.keys.contains(key_for(callee, longer, longer.back().function)))
      forbid_copies(entry, callee, longer, copies);
  }
}

Replay::Copies Replay::observe(const DecisionSource& decisions, Spellings& spellings) {
  Copies copies;
  const bool forbids = needs_reference();
  decisions([&](const InlineDecision& decision) {
    spellings.add_symbol(decision.callee);
    spellings.add_symbol(decision.caller);
    if (forbids && !decision.chain.empty())
      copies.emplace(without_promotion(decision.callee), decision.chain);
    for (auto [at, end] = by_site_.equal_range(identity(decision.callee, {&decision.site, 1}));
         at != end && !entries_[at->second].site_exists; ++at) {
      entries_[at->second].site_exists = true;
    }
  });
  return copies;
}

void Replay::learn_reference(const DecisionSource& decisions, Spellings spellings) {
  const Copies copies = observe(decisions, spellings);
  for (Entry& entry : entries_) {
    respell(entry, spellings);
    const ReplayLine& line = entry.result.line;
    if (line.inlined) continue;
    std::vector<Frame> chain = line.chain;
    for (Frame& frame : chain) frame.function = spellings.in_frames(frame.function).front();
    for (const std::string& callee : spellings.as_symbols(line.callee))
      forbid_copies(entry, callee, chain, copies);
  }
}

bool Replay::should_be_frozen(const InlineDecision& decision) const {
  const InlinerReplay& replay = settings_.of(decision.inliner);
  return replay.mode == ReplayMode::Strict && decision.reason != "always-inline" &&
         (replay.scope == ReplayScope::Module || listed_callers_.contains(bare_name(decision.caller)));
}

void Replay::judge(const InlineDecision& decision, std::vector<std::pair<Entry*, InlineDecision>>& leaks) {
  if (!decision.inlined) {
    for (auto [at, end] = by_site_.equal_range(identity(decision.callee, {&decision.site, 1})); at != end;
         ++at) {
      LineResult& result = entries_[at->second].result;
      if (!result.line.inlined || result.status != ReplayStatus::Unmatched ||
          decision.reason != "not-possible")
        continue;
      result.status = ReplayStatus::Overridden;
      result.why = "LLVM cannot inline it: " + decision.detail;
    }
    return;
  }
  bool listed = false;
  for (std::size_t length = 1; length <= decision.chain.size(); ++length) {
    for (auto [at, end] = by_chain_.equal_range(identity(decision.callee, {decision.chain.data(), length}));
         at != end; ++at) {
      Entry& entry = entries_[at->second];
      LineResult& result = entry.result;
      if (result.line.inlined && length < decision.chain.size()) continue;
      listed = true;
      result.status = ReplayStatus::Applied;
      if (result.line.inlined) continue;
      const bool forced = decision.reason == "always-inline";
      result.status = forced ? ReplayStatus::Overridden : ReplayStatus::Broken;
      result.why = forced ? "the callee is always_inline"
                          : fmt::format("{} {} inlined it at {}", name_of(decision.phase),
                                        name_of(decision.inliner), format_chain(decision.chain));
      if (!forced) leaks.emplace_back(&entry, decision);
    }
  }
  if (!listed && should_be_frozen(decision)) unlisted_.push_back(replay_line(decision));
}

bool Replay::review(const DecisionSource& decisions, Spellings spellings) {
  const Copies copies = observe(decisions, spellings);
  for (Entry& entry : entries_) {
    const bool holds = !entry.result.line.inlined && entry.site_exists;
    entry.result.status = holds ? ReplayStatus::Applied : ReplayStatus::Unmatched;
    entry.result.why = entry.result.line.inlined ? "no such call was met with the callee's body at hand"
                                                 : "there is no such call";
  }
  unlisted_.clear();
  std::vector<std::pair<Entry*, InlineDecision>> leaks;
  decisions([&](const InlineDecision& decision) { judge(decision, leaks); });

  bool learnt = false;
  for (const auto& [entry, decision] : leaks) {
    const std::size_t before = entry->keys.size();
    forbid_copies(*entry, spellings.with_placeholder(decision.callee), decision.chain, copies);
    learnt |= entry->keys.size() > before && is_replayed(decision.inliner);
  }
  for (const ReplayLine& line : unlisted_) {
    if (line.inliner != Inliner::Early) learnt |= frozen_.emplace(line.inliner, line.caller).second;
  }
  for (Entry& entry : entries_) {
    const LineResult& result = entry.result;
    if (result.line.inlined && result.line.inliner != Inliner::Early &&
        result.status == ReplayStatus::Unmatched)
      learnt |= respell(entry, spellings);
  }
  // Without the shim, another prelink gives other ".llvm.N" names, so all that is known goes into the next
  // round.
  for (Entry& entry : entries_) {
    if (learnt) respell(entry, spellings);
  }
  return learnt;
}

std::vector<LineResult> Replay::results() const {
  std::vector<LineResult> all;
  for (const Entry& entry : entries_) all.push_back(entry.result);
  return all;
}

}  // namespace pgoloop::inlining
