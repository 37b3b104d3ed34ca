#pragma once

#include "pgoloop/collect/counters.hpp"
#include "pgoloop/stages/workload.hpp"

namespace pgoloop::stages {

// Runs one workload on an instrumented build, and keeps the counts of each binary that it ran.
struct Train {
  static constexpr const char* kind = "train";
  using Output = PartialProfiles;

  WorkloadOnBuild subject;

  std::string name() const { return subject.stage_name(kind); }
  void key(Key& key) const;
  Change what_changed(const Earlier& earlier, const Output&) const { return subject.what_changed(earlier); }
  Output run(Workplace& place) const;
};

// All of the plan's workloads, each with its weight.
PartialProfiles train_workloads(engine::Job& job, const Setup& setup, const Build& build);

// The counts in a folder of raw files that belong to the workload's programs.
collect::Counts counts_of(const WorkloadOnBuild& subject, const fs::path& raw_directory);
// Copies of a binary have its build id, and their counts go to the first of them.
const Binary& first_with_build_id(const Build& build, const std::string& build_id);

}  // namespace pgoloop::stages
