// The calls that only one of two builds inlined, each with the replay line that makes them agree.
#pragma once

#include "pgoloop/inlining/replay_file.hpp"

namespace pgoloop::inlining {

// One copy of a call, known by its chain. Which phase inlined it makes no difference.
struct ChangedCall {
  InlineDecision inlining;
  bool is_inlined_in_base = false;
  std::optional<std::string> refusal;  // the other build's last reason, if it met the call
  double heat = 0;

  // For a build like the base, in positive mode.
  ReplayLine line() const;
};

// The hottest first.
std::vector<ChangedCall> changed_calls(const DecisionSource& base, const DecisionSource& other);

}  // namespace pgoloop::inlining
