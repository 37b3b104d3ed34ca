#pragma once

#include "bisect_trials.hpp"

namespace pgoloop::workflows {

// A try that the search cannot go on without has no verdict.
struct CannotTell {
  std::string why;
};

struct BisectEnds {
  Subject good;
  Subject bad;
};

// Goes from source and toolchain through settings and functions to inline decisions, and fills in the
// culprits and the fix. The two ends are known to be good and bad.
void narrow(const BisectRequest& request, Comparer& comparer, const BisectEnds& ends, Trials& trials,
            Bisection& bisection);

// BAD's plan and profile, on the project as it is.
Variant variant_of(const Subject& subject, Comparer& comparer);

}  // namespace pgoloop::workflows
