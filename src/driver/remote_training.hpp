// Training on other machines: a bundle goes out, and results come back in the place of a round's workloads.
#pragma once

#include <list>

#include "loop.hpp"

namespace pgoloop::driver {

struct TrainingResult {
  std::string name;
  TemporaryDirectory files;
  Hash identity;
  int round = 0;
  std::string bundle_id;
};

// Unpacked, and each only once.
std::list<TrainingResult> open_results(const Strings& archives);
void results_stages(Loop& loop, config::StageKind kind, int round, const std::list<TrainingResult>& results);

// The same wherever the same build is made for the same workloads.
std::string bundle_id(const Loop& loop);
void bundle_stage(Loop& loop, config::StageKind kind, int round);

// One run has to do, so it is higher than a local run starts with.
constexpr double default_bundle_rate = 15'000;

}  // namespace pgoloop::driver
