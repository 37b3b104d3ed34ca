// Training on other machines: what a bundle's script wrote takes the place of a round's workloads.
#pragma once

#include <memory>

#include "pgoloop/stages/sample.hpp"

namespace pgoloop::stages {

struct TrainingResult {
  std::string name;
  std::shared_ptr<const TemporaryDirectory> files;
  Hash identity;
  int round = 0;
  std::string bundle_id;
};

// Unpacked, and each only once.
std::vector<TrainingResult> open_results(const Strings& archives);

// Checks one result against the build, and stores its counts or traces.
struct TakeResult {
  static constexpr const char* kind = "results";
  using Output = std::vector<PartialProfiles>;  // by workload; a trace names no binary

  const Setup& setup;
  const Build& build;
  const TrainingResult& result;

  void key(Key& key) const;
  Output run(Workplace& place) const;
};

// What train_workloads() and sample_workloads() would give.
PartialProfiles counts_in_results(engine::Job& job, const Setup& setup, const Build& build,
                                  const std::vector<TrainingResult>& results);
Recordings recordings_in_results(engine::Job& job, const Setup& setup, const Build& build,
                                 const std::vector<TrainingResult>& results);

}  // namespace pgoloop::stages
