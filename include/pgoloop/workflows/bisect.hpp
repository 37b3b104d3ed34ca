// From a good build and a bad one to the change that made the difference (docs/bisect.md).
#pragma once

#include "pgoloop/model/bisection.hpp"
#include "pgoloop/workflows/run.hpp"

namespace pgoloop::workflows {

// A bisection's own events have a stage that starts with this. The others are of the builds that it makes.
constexpr const char* try_stage = "try";

struct BisectRequest {
  std::string good;
  std::string bad;
  config::Overrides overrides;
  std::optional<std::string> test;  // in place of the benchmark
  double budget_seconds = 3600;
  double least_share = 0.25;  // of the slowdown, for a try to be bad
  fs::path folder = "pgoloop-bisect";
  bool restart = false;
  // Only judge the project's present source, built as BAD was. That is one step of `git bisect run`.
  bool only_checkout = false;
  Strings judge_flags;  // as typed, to repeat them in such a command
  std::optional<JobId> claimed;
};

struct Bisected {
  JobId job{};
  Bisection bisection;
  std::optional<Error> error;  // also if it ended without a culprit
};

// Throws for what is wrong before any work starts.
Bisected bisect(const Workspace& workspace, const BisectRequest& request, const Observer& observer);

}  // namespace pgoloop::workflows
