#pragma once

#include "pgoloop/driver/run.hpp"

namespace pgoloop::driver {

struct SampleImport {
  fs::path recording;  // perf.data, or a trace
  std::vector<fs::path> binaries;
  bool ignore_stacks = false;
  std::optional<std::string> label;
};

// A generation that has only a profile, made from samples that were recorded elsewhere.
RunResult import_samples(const fs::path& project, const fs::path& store_root, const SampleImport& request,
                         const Observer& observer);

}  // namespace pgoloop::driver
