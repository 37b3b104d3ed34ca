#pragma once

#include "pgoloop/profile/flatten.hpp"
#include "pgoloop/stages/import_profile.hpp"

namespace pgoloop::stages {

// Moves the samples of inlined copies back to the functions' own records, for a build in which the
// sample loader inlines nothing. LLVM does that too, but only within one module.
struct Flatten {
  static constexpr const char* kind = "flatten";
  using Output = StoredProfile;

  const Toolchain& toolchain;
  StoredProfile profile;

  void key(Key& key) const {
    key("the toolchain", toolchain.identity);
    key("the profile", profile.hash);
  }

  Output run(Workplace& place) const {
    const TemporaryDirectory scratch(place.directory);
    return keep_profile(place,
                        without_contexts(toolchain, file_of(place.store, profile), scratch.path() / "flat"));
  }
};

}  // namespace pgoloop::stages
