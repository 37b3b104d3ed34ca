// Writes a bisection's answer as it gets narrower: the culprits, and the last fix that was confirmed.
#pragma once

#include "bisect_trials.hpp"
#include "pgoloop/workflows/bisect_search.hpp"

namespace pgoloop::workflows {

class Findings {
 public:
  Findings(Bisection& bisection, Trials& trials, Comparer& comparer, fs::path folder)
      : bisection_(bisection), trials_(trials), comparer_(comparer), folder_(std::move(folder)) {}

  // These take the place of the culprits so far, which they explain.
  void blame(const Culprit& culprit);
  void blame(const Causes& causes, const std::function<Culprit(std::size_t)>& culprit_at);
  // The culprits so far stay, and every fix includes `undoing`. If `is_joint`, their last cause goes on.
  void keep(Fix undoing, bool is_joint);

  // It is taken if `mended` is good. Only then is `content` written, since a project may be using that file.
  void offer(Fix fix, const Variant& mended, const std::string& content = "");

 private:
  Bisection& bisection_;
  Trials& trials_;
  Comparer& comparer_;
  fs::path folder_;
  std::size_t kept_ = 0;
  std::size_t next_cause_ = 1;
  Fix undoing_;
};

}  // namespace pgoloop::workflows
