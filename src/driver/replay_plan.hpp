// What `run --replay` is to do, read and checked before any build.
#pragma once

#include <set>

#include "pgoloop/driver/run.hpp"
#include "pgoloop/inlining/replay.hpp"
#include "pgoloop/profile/profile.hpp"

namespace pgoloop::driver {

struct ReplayPlan {
  std::string source;
  std::vector<inlining::ReplayLine> lines;
  inlining::ReplaySettings settings;
  std::set<std::string> callers;
};

// For a generation, also gives `request` its recipe, LLVM options and profile, unless it asks for others.
std::optional<ReplayPlan> plan_replay(RunRequest& request, const fs::path& store_root);

// These recorded options, as --set would give them.
Strings assignments_for(const Json& options, const Strings& keys);
// Gives a request the recipe, options and profile of a generation, unless it has its own.
void inherit(const store::Generation& generation, RunRequest& request);

}  // namespace pgoloop::driver
