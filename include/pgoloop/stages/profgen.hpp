#pragma once

#include "pgoloop/profile/profgen.hpp"
#include "pgoloop/stages/sample.hpp"

namespace pgoloop::stages {

// Turns one workload's traces into a sample profile for each binary, with llvm-profgen.
struct Profgen {
  static constexpr const char* kind = "profgen";
  using Output = PartialProfiles;

  const Setup& setup;
  const Build& build;
  const Recording& recording;

  std::string name() const { return WorkloadOnBuild{setup, *recording.workload, build}.stage_name(kind); }
  void key(Key& key) const;
  Output run(Workplace& place) const;
};

// All the recordings, each with its weight.
// As the settings say, with its log and its progress going to a stage's place.
profile::ProfgenOptions profgen_options(const Setup& setup, Workplace& place);

PartialProfiles generate_profiles(engine::Job& job, const Setup& setup, const Build& build,
                                  const Recordings& recordings);

}  // namespace pgoloop::stages
