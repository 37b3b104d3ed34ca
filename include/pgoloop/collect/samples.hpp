// Collects branch samples, from the CPU's branch records or from the look-ahead sampler.
#pragma once

#include "pgoloop/collect/sampling_settings.hpp"
#include "pgoloop/collect/workload.hpp"
#include "pgoloop/profile/trace.hpp"

namespace pgoloop::collect {

enum class SamplerKind { Software, Hardware };
std::string kind_name(SamplerKind kind);

struct Sampler {
  SamplerKind kind = SamplerKind::Software;
  fs::path pgoloop;
  fs::path perf;
  std::string event;  // perf's

  void fields(auto& field) {
    field("kind", kind);
    field("pgoloop", pgoloop);
    field("perf", perf);
    field("event", event);
  }
};

// Each tries a recording, and throws with the reason if this machine cannot make one.
Sampler software_sampler(const fs::path& pgoloop);
Sampler hardware_sampler(const fs::path& pgoloop, const std::string& event);
// The error names the alternative.
Sampler choose_sampler(const SamplingSettings& settings, const fs::path& pgoloop);

// What the look-ahead sampler says of its bursts.
struct BurstCounts {
  double all = 0;
  double complete = 0;
  double predictable = 0;  // not cut by a system call or clock read
  std::map<std::string, std::uint64_t> cuts;
};

struct Samples {
  std::vector<fs::path> traces;  // compressed
  profile::TraceSurvey survey;
  int runs = 0;
  // The sum of the runs' sampling rates. Counts divided by it are in proportion to one run's work.
  double exposure = 0;
  bool dense = false;
  BurstCounts bursts;
};

enum class Repeat { Allowed, Pointless };

struct SampledWork {
  std::vector<profile::ProfiledBinary> binaries;
  // Unless this is empty, the server's or the command's samples count only if some are in one of these.
  std::vector<profile::ProfiledBinary> essential;
  bool has_warmup = false;
  std::function<Repeat(Collector&)> run_once;
};

// Runs a workload, faster and more often until its samples in the binaries are dense enough.
Samples collect_samples(const Sampler& sampler, const SamplingSettings& settings, const SampledWork& work,
                        const fs::path& directory);

}  // namespace pgoloop::collect
