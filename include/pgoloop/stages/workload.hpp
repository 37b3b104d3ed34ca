// What the stages that run a workload have in common, whatever they collect from it.
#pragma once

#include <set>

#include "pgoloop/stages/programs.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

struct WorkloadOnBuild {
  const Setup& setup;
  const collect::Workload& workload;
  const Build& build;

  // "train", or "train:NAME" if the plan has several workloads.
  std::string stage_name(const std::string& kind) const;
  void key(Key& key) const;
  Change what_changed(const Earlier& earlier) const;
  Programs programs() const { return {workload.programs, build}; }
  store::CommandRow command_row() const;
  // Runs it once, makes the stage depend on what it read, and gives the outputs that it opened.
  std::set<fs::path> run(Workplace& place, collect::Collector& collector) const;
  std::set<fs::path> run(Workplace& place) const;
  // For a workload that opened none of them.
  Error ran_nothing(const fs::path& log) const;
  // For patterns of `programs`, of which no output was seen to run.
  Error did_not_run(const Strings& patterns, const fs::path& log) const;
};

// To end the hint after a command has failed. Empty unless the project uses __FILE__, and that is relative.
std::string file_macro_advice(const Setup& setup);

}  // namespace pgoloop::stages
