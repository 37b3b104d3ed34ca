// BOLT's text profiles.
#pragma once

#include "pgoloop/profile/trace.hpp"

namespace pgoloop::profile {

// For perf2bolt -pa: "B FROM TO COUNT 0" for each branch, and "F START END COUNT" for each stretch
// between two. False if no sample is in the binary.
bool aggregate_branches(const std::vector<fs::path>& traces, const ProfiledBinary& binary,
                        const fs::path& output);

using WeightedFiles = std::vector<std::pair<fs::path, double>>;

// Each line of a file is a branch, then its mispredictions and its count.
void merge_bolt_counts(const WeightedFiles& weighted_files, const fs::path& output);

}  // namespace pgoloop::profile
