// From uploaded samples to a profile. Each upload goes through llvm-profgen once, in a batch with
// others of about its age. A later refresh then only has to weigh the batches.
#pragma once

#include "pgoloop/stages/setup.hpp"
#include "pgoloop/store/uploads.hpp"

namespace pgoloop::stages {

struct UploadedProfile {
  StoredProfile profile;
  std::int64_t uploads = 0;  // that went into it

  void fields(auto& field) {
    field("profile", profile);
    field("uploads", uploads);
  }
};

// A sample's weight halves with each half-life that it is older than the newest.
UploadedProfile merge_uploads(engine::Job& job, const Setup& setup, double half_life_seconds);

// Those of `build_ids` that the store has a file for. Bad input if there is none.
std::vector<store::KnownBinary> sampled_binaries(const store::Store& store, const Strings& build_ids);
// The profiles that earlier merges have made of uploads, whose traces may be gone.
std::vector<Hash> digested_uploads(const store::Store& store);

}  // namespace pgoloop::stages
