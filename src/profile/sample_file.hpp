#pragma once

#include "pgoloop/profile/samples.hpp"

namespace pgoloop::profile {

enum class SampleEncoding { None, Text, Binary, Extensible };

// Goes by the first bytes alone.
SampleEncoding sample_encoding(const fs::path& file);
// Whether an extensible file holds all that its section table names. LLVM's reader does not check.
bool sections_complete(const fs::path& file);

Profile identify_samples(const fs::path& file);
// Over all contexts. It is much quicker than for_each_context, which sorts them and spells each out.
std::map<std::string, std::uint64_t> totals_by_function(const Profile& profile);
Summary summarize_samples(const Profile& profile);
// Refuses what llvm-profdata would refuse obscurely, or corrupt and exit 0.
void require_mergeable_samples(const std::vector<WeightedProfile>& inputs, IfChecksumsDiffer if_differ);

}  // namespace pgoloop::profile
