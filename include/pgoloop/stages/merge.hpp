// The stages that add up what the workloads gave, into one profile.
#pragma once

#include <set>

#include "pgoloop/model/training.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

struct Merged {
  StoredProfile profile;
  std::vector<Reach> reach;
  // Counters are placed before a coroutine is split, so its body seems to run once, and is taken for cold.
  bool has_hot_coroutines = false;

  void fields(auto& field) {
    field("profile", profile);
    field("reach", reach);
    field("has_hot_coroutines", has_hot_coroutines);
  }
};

struct MergeCounts {
  static constexpr const char* kind = "merge";
  using Output = Merged;

  const Toolchain& toolchain;
  const Build& build;
  PartialProfiles counts;
  // The profile that context-sensitive counts refine, and without which they are of no use. Their
  // merge gives no reach.
  std::optional<StoredProfile> refined;
  Strings programs;  // of all workloads

  void key(Key& key) const;
  Output run(Workplace& place) const;
};

struct MergeSamples {
  static constexpr const char* kind = "merge";
  using Output = Merged;

  const Toolchain& toolchain;
  const Build& build;
  PartialProfiles samples;
  std::set<fs::path> started;  // these binaries ran, even if no sample is in them

  void key(Key& key) const;
  Output run(Workplace& place) const;
};

std::vector<profile::WeightedProfile> files_of(const store::Store& store, const PartialProfiles& profiles);

// Where binaries have different functions of one name, the hottest binary's is kept, with a note.
StoredProfile keep_merged_samples(Workplace& place, const Toolchain& toolchain,
                                  const std::vector<profile::WeightedProfile>& parts);

}  // namespace pgoloop::stages
