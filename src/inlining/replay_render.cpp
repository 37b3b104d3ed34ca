// From decisions to the files and options that LLVM reads.
#include <fmt/core.h>

#include "pgoloop/inlining/replay.hpp"
#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::inlining {
namespace {

std::string llvm_line(bool inlined, const std::string& callee, const std::string& caller,
                      const std::string& site) {
  return fmt::format("x: '{}' {} into '{}' at callsite {};\n", callee,
                     inlined ? "inlined" : "will not be inlined", caller, site);
}

}  // namespace

bool Replay::is_replayed(Inliner inliner) const {
  if ((inliner == Inliner::Loader && !sampled_) || (inliner == Inliner::Early && !has_early_inliner_))
    return false;
  return settings_.of(inliner).mode != ReplayMode::Off;
}

// The early inliner shares the CGSCC inliner's options, and must keep its own decisions, since the
// profile was counted on the code that they make. Only function scope leaves it free, so there a
// whole module is frozen one function at a time.
bool Replay::freezes_by_name(LtoPhase phase, Inliner inliner) const {
  const InlinerReplay& replay = settings_.of(inliner);
  return replay.mode == ReplayMode::Strict &&
         (replay.scope == ReplayScope::Function || (has_early_inliner_ && phase == LtoPhase::Prelink));
}

ReplayFiles Replay::render() const {
  ReplayFiles replay{.loader = is_replayed(Inliner::Loader),
                     .cgscc = is_replayed(Inliner::Cgscc),
                     .early = is_replayed(Inliner::Early)};
  for (const LtoPhase phase : {LtoPhase::Prelink, LtoPhase::Postlink}) {
    for (const Inliner inliner : {Inliner::Loader, Inliner::Cgscc, Inliner::Early}) {
      if (!is_replayed(inliner) || (inliner == Inliner::Early && phase == LtoPhase::Postlink)) continue;
      std::map<std::string, std::string> by_unit = {{"", ""}};
      // Refusals go last, where they win, and to every inliner, phase and unit.
      std::string last;
      for (const Entry& entry : entries_) {
        const ReplayLine& line = entry.result.line;
        if (line.inlined &&
            (line.inliner != inliner || inliner == Inliner::Early || line.phase.value_or(phase) != phase))
          continue;
        for (const Key& key : entry.keys)
          (line.inlined ? by_unit[line.unit] : last) +=
              llvm_line(line.inlined, key.callee, key.caller, key.site);
      }
      for (const auto& [frozen_for, caller] : frozen_) {
        if (frozen_for == inliner && freezes_by_name(phase, inliner))
          last += llvm_line(false, "-", caller, "-");
      }
      for (const auto& [unit, text] : by_unit)
        replay.files[shim::replay_file_name(name_of(phase), name_of(inliner), unit)] = text;
      replay.files[shim::replay_file_name(name_of(phase), name_of(inliner), "")] += last;
      if (inliner == Inliner::Early) continue;

      // With the heuristics as the fallback, the scope makes no difference.
      const std::string option =
          inliner == Inliner::Loader ? "-sample-profile-inline-replay" : "-cgscc-inline-replay";
      append(phase == LtoPhase::Prelink ? replay.prelink_options : replay.postlink_options,
             {option + "-scope=" + (freezes_by_name(phase, inliner) ? "Function" : "Module"),
              option + "-fallback=" +
                  (settings_.of(inliner).mode == ReplayMode::Strict ? "NeverInline" : "Original"),
              option + "-format=" + (with_discriminators_ ? "LineColumnDiscriminator" : "LineColumn")});
    }
  }
  return replay;
}

}  // namespace pgoloop::inlining
