// From branch samples to profiles, by llvm-profgen (docs/sampling.md).
#pragma once

#include "pgoloop/cluster/errand.hpp"
#include "pgoloop/profile/trace.hpp"

namespace pgoloop::profile {

enum class Stacks { Use, Ignore };

// How much of the machine llvm-profgen may take. It has no bearing on the profile.
struct ProfgenRoom {
  int jobs = 1;
  std::uint64_t memory_bytes = 0;
  cluster::Pool* nodes = nullptr;  // if they are not on this machine
};

struct ProfgenOptions {
  Stacks stacks = Stacks::Use;
  IfTruncated if_truncated = IfTruncated::Refuse;
  int max_contexts = default_max_contexts;  // 0: llvm-profgen gets the samples as they are
  Strings profgen_options;
  ProfgenRoom room;
  fs::path log;  // for llvm-profgen's remarks on the samples; may be empty
  // Called some times a second.
  std::function<void(const std::string& step)> progress = [](const std::string&) {};
};

// Refuses options that llvm-profgen does not take.
void check_profgen_options(const Toolchain& toolchain, const Strings& options);

struct BinaryProfile {
  std::size_t binary = 0;
  Profile profile;  // not preinlined, and flat if it has calling contexts
};

struct GeneratedProfiles {
  TraceSurvey survey;
  std::vector<BinaryProfile> profiles;  // none is empty, and there is at least one
  Strings notes;
};

// The profiles are written in `scratch`.
GeneratedProfiles generate_profiles(const Toolchain& toolchain, const std::vector<fs::path>& traces,
                                    const std::vector<ProfiledBinary>& binaries,
                                    const ProfgenOptions& options, const fs::path& scratch);

}  // namespace pgoloop::profile
