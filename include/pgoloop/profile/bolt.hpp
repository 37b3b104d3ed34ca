// BOLT's text profiles.
#pragma once

#include <map>

#include "pgoloop/profile/trace.hpp"

namespace pgoloop::profile {

// By two addresses of the binary, where 0 stands for any outside it.
struct BranchCounts {
  using Counts = std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t>;

  Counts branches;
  Counts stretches;  // from one branch's target to the next branch
};
BranchCounts count_branches(const std::vector<fs::path>& traces, const ProfiledBinary& binary);

// For perf2bolt -pa: "B FROM TO COUNT 0" for each branch, and "F START END COUNT" for each stretch
// between two. False if no sample is in the binary.
bool aggregate_branches(const std::vector<fs::path>& traces, const ProfiledBinary& binary,
                        const fs::path& output);

using WeightedFiles = std::vector<std::pair<fs::path, double>>;

// Each line of a file is a branch, then its mispredictions and its count.
void merge_bolt_counts(const WeightedFiles& weighted_files, const fs::path& output);

}  // namespace pgoloop::profile
