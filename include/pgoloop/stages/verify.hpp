// Holds the optimized build to the reference (docs/verify.md).
#pragma once

#include "pgoloop/reference/verification.hpp"
#include "pgoloop/stages/build.hpp"

namespace pgoloop::stages {

struct VerifyBuild {
  static constexpr const char* kind = "verify";
  using Output = pgoloop::reference::Verification;

  const Setup& setup;
  const Build& build;
  const Build& reference;
  std::optional<Build> second_reference;
  bool reference_is_old = false;

  void key(Key& key) const;
  Output run(Workplace& place) const;
};

// If files differ, it builds the reference again, to see whether they differ in any two builds.
reference::Verification verify_build(engine::Job& job, const Builder& builder, const Build& build,
                                     const Build& reference);

}  // namespace pgoloop::stages
