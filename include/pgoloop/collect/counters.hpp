// Collects the counts that instrumented binaries write.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "pgoloop/collect/workload.hpp"
#include "pgoloop/toolchain/option_set.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::collect {

// The file name for LLVM_PROFILE_FILE.
std::string counter_pattern(const Toolchain& toolchain, const CounterSettings& settings);
// `raw_directory` must be new, so that nothing older is ever read.
Collector counter_collector(const Toolchain& toolchain, const fs::path& raw_directory,
                            const CounterSettings& settings);

struct BinaryCounts {
  Part part = Part::Command;
  std::string build_id;
  fs::path profile;  // indexed
};

struct Counts {
  std::vector<BinaryCounts> binaries;
  // Raw files that were left out, each with the reason. They stay in `raw_directory`.
  Strings set_aside;
};

// Takes only the counts of binaries with these build ids.
Counts gather_counts(const Toolchain& toolchain, const fs::path& raw_directory,
                     const std::set<std::string>& build_ids);

bool ran_out_of_value_counters(const fs::path& log);

}  // namespace pgoloop::collect
