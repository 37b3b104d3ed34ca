#pragma once

#include "pgoloop/collect/samples.hpp"
#include "pgoloop/model/training.hpp"
#include "pgoloop/stages/workload.hpp"

namespace pgoloop::stages {

// Runs one workload under a sampler, as often as it takes to get enough samples.
struct Sample {
  static constexpr const char* kind = "sample";

  struct Output {
    std::vector<Hash> traces;
    std::set<fs::path> started;
    double exposure = 1;  // the sum of the runs' sampling rates
    SamplingReport report;

    void fields(auto& field) {
      field("traces", traces);
      field("started", started);
      field("exposure", exposure);
      field("report", report);
    }
  };

  WorkloadOnBuild subject;
  const collect::Sampler& sampler;

  std::string name() const { return subject.stage_name(kind); }
  void key(Key& key) const;
  Change what_changed(const Earlier& earlier, const Output&) const { return subject.what_changed(earlier); }
  Output run(Workplace& place) const;
};

// The samples of one workload, taken here or on other machines.
struct Recording {
  const collect::Workload* workload = nullptr;
  double weight = 1;
  std::vector<Hash> traces;
};

struct Recordings {
  std::vector<Recording> each;
  std::set<fs::path> started;
  std::vector<SamplingReport> reports;  // none for those of other machines
};

// All of the plan's workloads.
Recordings sample_workloads(engine::Job& job, const Setup& setup, const Build& build,
                            const collect::Sampler& sampler);

std::vector<profile::ProfiledBinary> open_binaries(const Build& build);
// The build ids of those that have samples. The survey is of open_binaries(build).
std::set<std::string> sampled_ids(const Build& build, const profile::TraceSurvey& survey);

}  // namespace pgoloop::stages
