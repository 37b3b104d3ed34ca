// Generations that have only a profile, which was made elsewhere.
#pragma once

#include "pgoloop/workflows/run.hpp"

namespace pgoloop::workflows {

RunResult import_profile(const Workspace& workspace, const fs::path& file,
                         const std::optional<std::string>& label, const Observer& observer);

struct SampleImport {
  fs::path recording;  // perf.data, or a trace
  std::vector<fs::path> binaries;
  bool ignore_stacks = false;
  std::optional<std::string> label;
};

RunResult import_samples(const Workspace& workspace, const SampleImport& request, const Observer& observer);

}  // namespace pgoloop::workflows
