// What may be uploaded: samples of binaries that the store has, unstripped.
#pragma once

#include "pgoloop/store/uploads.hpp"

namespace pgoloop::driver {

enum class FramePointers { Kept, Omitted };
store::KnownBinary register_binary(const fs::path& store_root, const fs::path& file,
                                   FramePointers frame_pointers);

// Those of `build_ids` that the store knows. Bad input if there is none, or none can be used.
std::vector<store::KnownBinary> sampled_binaries(const store::Store& store, const Strings& build_ids);

struct Receipt {
  std::uint64_t samples = 0;
  bool duplicate = false;
};

// Checks a trace, and keeps it for the next `run --from-uploads`.
Receipt accept_upload(store::Store& store, const fs::path& trace,
                      const std::vector<store::KnownBinary>& binaries);

}  // namespace pgoloop::driver
