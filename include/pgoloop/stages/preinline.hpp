#pragma once

#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// Decides which calling contexts of a flat profile should be inlined, and nests them if the plan says so.
struct Preinline {
  static constexpr const char* kind = "preinline";
  using Output = StoredProfile;

  const Setup& setup;
  const Build& build;  // a probed one, which gives the sizes of the functions
  StoredProfile flat;

  void key(Key& key) const;
  Output run(Workplace& place) const;
};

// Whether it has probes and flat contexts, and has not been preinlined yet.
bool can_be_preinlined(const profile::Profile& profile);

}  // namespace pgoloop::stages
