#pragma once

#include "pgoloop/model/report.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// Packs a build that is ready to train, with its workloads and a script that runs them, for a machine
// that has no compiler.
struct PackBundle {
  static constexpr const char* kind = "bundle";
  using Output = BundleReport;

  const Setup& setup;
  const Build& build;
  int round = 1;
  std::optional<fs::path> file;  // without one, nothing is packed
  bool built_in_copy = false;    // then workloads find their inputs in $PGOLOOP_BUILD too

  // It is never reused, since its file is outside the store.
  void key(Key& key) const { key("the build", build.stage); }
  Output run(Workplace& place) const;
};

// The same wherever the same build is made for the same workloads.
std::string bundle_id(const Plan& plan, const Build& build);

}  // namespace pgoloop::stages
