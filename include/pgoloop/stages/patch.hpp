#pragma once

#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// Gives the functions that [patch] lists the counts that they have in its profile.
struct PatchProfile {
  static constexpr const char* kind = "patch";
  using Output = StoredProfile;

  const Setup& setup;
  StoredProfile profile;
  profile::Profile donor;

  void key(Key& key) const;
  Output run(Workplace& place) const;
};

}  // namespace pgoloop::stages
