// The last step of a bisection: by replay, from two builds to the inline decisions that matter.
#pragma once

#include "bisect_findings.hpp"

namespace pgoloop::workflows {

// The replay starts from a build with one side's own decisions.
enum class Base { Good, Bad };

class DecisionNarrowing {
 public:
  DecisionNarrowing(Trials& trials, Findings& findings, const SourceHashes& sources)
      : trials_(trials), findings_(findings), sources_(sources) {}

  // The fix is `to_mend` with the lines that undo the cause.
  void between(const Variant& good, const Variant& bad, const Variant& to_mend);
  // False if giving `base` all the other side's decisions does not make it like that side.
  bool from(Variant base, Base side, const DecisionSource& other, const std::optional<Variant>& to_mend);

 private:
  void offer_replay(const Variant& mended);

  Trials& trials_;
  Findings& findings_;
  const SourceHashes& sources_;
  bool was_asked_in_vain_ = false;
};

}  // namespace pgoloop::workflows
