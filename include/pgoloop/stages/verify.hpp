// Holds the optimized build to the reference (docs/verify.md).
#pragma once

#include "pgoloop/reference/verification.hpp"
#include "pgoloop/stages/build.hpp"

namespace pgoloop::stages {

// It gives way to a post-link step that has a stage of that name.
std::string verify_stage_name(const Plan& plan);

// Its output allows no difference yet.
struct VerifyBuild {
  static constexpr const char* kind = "verify";
  using Output = pgoloop::reference::Verification;

  const Setup& setup;
  const Build& build;
  const Build& reference;
  std::optional<Build> second_reference;
  bool reference_is_old = false;

  std::string name() const { return verify_stage_name(setup.plan); }
  void key(Key& key) const;
  Output run(Workplace& place) const;
};

// If files differ, it builds the reference again, to see whether they differ in any two builds.
reference::Verification verify_build(engine::Job& job, const Builder& builder, const Build& build,
                                     const Build& reference);

}  // namespace pgoloop::stages
