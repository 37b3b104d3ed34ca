#pragma once

#include "pgoloop/profile/samples.hpp"

namespace pgoloop::profile {

enum class SampleEncoding { None, Text, Binary, Extensible };

// Goes by the first bytes alone.
SampleEncoding sample_encoding(const fs::path& file);
// Whether an extensible file holds all that its section table names. LLVM's reader does not check.
bool sections_complete(const fs::path& file);

Profile identify_samples(const fs::path& file);
Summary summarize_samples(const Profile& profile);
// Refuses what llvm-profdata would refuse obscurely, or corrupt and exit 0.
void require_mergeable_samples(const std::vector<WeightedProfile>& inputs, IfChecksumsDiffer if_differ);

}  // namespace pgoloop::profile
