// The stages that make one stored profile of another.
#pragma once

#include "pgoloop/profile/flatten.hpp"
#include "pgoloop/stages/import_profile.hpp"

namespace pgoloop::stages {

template <const char* name, auto reshape>
struct Reshape {
  static constexpr const char* kind = name;
  using Output = StoredProfile;

  const Toolchain& toolchain;
  StoredProfile profile;

  void key(Key& key) const {
    key("the toolchain", toolchain.identity);
    key("the profile", profile.hash);
  }

  Output run(Workplace& place) const {
    const TemporaryDirectory scratch(place.directory);
    return keep_profile(place, reshape(toolchain, file_of(place.store, profile), scratch.path() / kind));
  }
};

// Moves the samples of inlined copies back to the functions' own records, for a build in which the
// sample loader inlines nothing. LLVM does that too, but only within one module.
inline constexpr char flatten_kind[] = "flatten";
using Flatten = Reshape<flatten_kind, profile::without_contexts>;

// Takes the functions that never ran out of an instrumented profile. LLVM takes a function with counts of 0
// for cold, but compiles one that the profile lacks as it would without a profile.
inline constexpr char trim_kind[] = "trim";
using Trim = Reshape<trim_kind, profile::without_unreached>;

}  // namespace pgoloop::stages
