#pragma once

#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// Stores a profile that a stage made, with a row for each function. Refuses one without counts.
StoredProfile keep_profile(Workplace& place, const profile::Profile& profile);

// Takes a checked profile from outside into the store.
struct ImportProfile {
  static constexpr const char* kind = "import";
  using Output = StoredProfile;

  profile::Profile profile;
  std::optional<Hash> flat;  // what it was preinlined from, which stays in the store with it

  void key(Key& key) const {
    key("the profile", hash_file(profile.file));
    if (flat) key("its flat form", *flat);
  }
  Output predict() const { return {hash_file(profile.file), profile.kind}; }
  Output run(Workplace& place) const {
    if (flat) place.keep(*flat);
    return keep_profile(place, profile);
  }
};

}  // namespace pgoloop::stages
