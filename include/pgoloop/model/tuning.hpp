// What `tune` tried, and what came of it (docs/tuning.md).
#pragma once

#include <vector>

#include "pgoloop/collect/time_shares.hpp"
#include "pgoloop/model/speed.hpp"
#include "pgoloop/support/files.hpp"

namespace pgoloop {

enum class TrialOutcome {
  Start,
  NoTime,
  Failed,
  TooLarge,
  Dropped,
  Kept,
  NotConfirmed,
  Winner,
  NotAllowed,
  Unlikely,
  Refused
};
inline const Strings& names_of(TrialOutcome) {
  static const Strings names = {"start",         "no time", "failed",      "too large", "dropped", "kept",
                                "not confirmed", "winner",  "not allowed", "unlikely",  "refused"};
  return names;
}

struct TrialReport {
  std::string name;
  TrialOutcome outcome = TrialOutcome::NoTime;
  std::optional<GenerationId> generation;
  std::optional<double> estimate;    // its speed over instr, through the steps that led to it
  std::optional<SpeedReport> speed;  // against the best at the time
  std::optional<std::uint64_t> code_bytes;
  std::optional<std::uint64_t> peak_memory_bytes;
  std::string why;  // it failed or was refused

  void fields(auto& field) {
    field("name", name);
    field("outcome", outcome);
    field("generation", generation);
    field("estimate", estimate);
    field("speed", speed);
    field("code_bytes", code_bytes);
    field("peak_memory_bytes", peak_memory_bytes);
    field("why", why);
  }
};

struct TuningReport {
  std::string winner;
  fs::path recipe_file;
  std::optional<SpeedReport> confirmation;  // a fresh measurement of the best candidate against instr
  std::vector<TrialReport> candidates;      // the winner first, then the fastest
  std::optional<collect::TimeShares> time;  // of instr
  Strings advice;

  void fields(auto& field) {
    field("winner", winner);
    field("recipe_file", recipe_file);
    field("speed", confirmation);
    field("candidates", candidates);
    field("time", time);
    field("advice", advice);
  }
};

}  // namespace pgoloop
