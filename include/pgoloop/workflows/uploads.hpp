// What may be uploaded: samples of binaries that the store has, unstripped.
#pragma once

#include "pgoloop/profile/density.hpp"
#include "pgoloop/store/uploads.hpp"

namespace pgoloop::workflows {

enum class FramePointers { Kept, Omitted };
store::KnownBinary register_binary(const fs::path& store_root, const fs::path& file,
                                   FramePointers frame_pointers);

struct Receipt {
  std::uint64_t samples = 0;
  bool duplicate = false;
  std::optional<std::uint64_t> density;  // an earlier release does not say

  void fields(auto& field) {
    field("samples", samples);
    field("duplicate", duplicate);
    field("density", density);
  }
};

// Checks a trace, and keeps it for the next `run --from-uploads`.
Receipt accept_upload(store::Store& store, const fs::path& trace, const Hash& content,
                      const std::vector<store::KnownBinary>& binaries);

// Of the uploads that no refresh has taken yet. It stops reading once they are enough.
profile::Density density_of_pending(const store::Store& store, int min_density);

}  // namespace pgoloop::workflows
