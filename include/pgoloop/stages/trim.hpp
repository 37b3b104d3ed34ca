#pragma once

#include "pgoloop/profile/flatten.hpp"
#include "pgoloop/stages/import_profile.hpp"

namespace pgoloop::stages {

// Takes the functions that never ran out of an instrumented profile. LLVM takes a function with counts of 0
// for cold, but compiles one that the profile lacks as it would without a profile.
struct Trim {
  static constexpr const char* kind = "trim";
  using Output = StoredProfile;

  const Toolchain& toolchain;
  StoredProfile profile;

  void key(Key& key) const {
    key("the toolchain", toolchain.identity);
    key("the profile", profile.hash);
  }

  Output run(Workplace& place) const {
    const TemporaryDirectory scratch(place.directory);
    return keep_profile(
        place, without_unreached(toolchain, file_of(place.store, profile), scratch.path() / "trimmed"));
  }
};

}  // namespace pgoloop::stages
