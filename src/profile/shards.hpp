// Turns traces into the inputs of llvm-profgen.
#pragma once

#include "pgoloop/profile/profgen.hpp"

namespace pgoloop::profile {

// What one run of llvm-profgen gets.
struct Shard {
  std::size_t binary = 0;
  fs::path script;
  std::uint64_t memory_bytes = 0;  // an estimate of what the run takes
};

struct Shards {
  TraceSurvey survey;
  // None for a binary that has no line tables. How samples are divided depends on them alone, so that every
  // machine makes the same profile.
  std::vector<Shard> all;
};

Shards write_shards(const std::vector<fs::path>& traces, const std::vector<ProfiledBinary>& binaries,
                    const ProfgenOptions& options, const fs::path& directory);

}  // namespace pgoloop::profile
