#include "pgoloop/stages/patch.hpp"

#include <fmt/core.h>

#include "pgoloop/profile/mixer.hpp"
#include "pgoloop/stages/import_profile.hpp"

namespace pgoloop::stages {

void PatchProfile::key(Key& key) const {
  key("the toolchain", setup.toolchain.identity);
  key("the profile", profile.hash);
  key("patch.profile", hash_file(donor.file));
  key("patch.functions", setup.plan.patch.functions);
}

StoredProfile PatchProfile::run(Workplace& place) const {
  const PatchSettings& patch = setup.plan.patch;
  const profile::Profile base = file_of(place.store, profile);
  if (const auto obstacle = obstacle_to_mixing(donor, base)) {
    throw bad_input(
        fmt::format("cannot patch this run's profile with {}: {}", printable(patch.profile), *obstacle),
        "use the recipe that the patch was made for, or remove it from [patch]");
  }
  const TemporaryDirectory scratch(place.directory);
  const profile::Mixer mixer(setup.toolchain, donor, base, scratch.path());
  for (const std::string& name : patch.functions) {
    if (!mixer.knows(name))
      place.note(fmt::format("'{}' in [patch] functions is in neither profile", printable(name)));
  }
  return keep_profile(place,
                      mixer.mix({patch.functions.begin(), patch.functions.end()}, scratch.path() / kind));
}

}  // namespace pgoloop::stages
