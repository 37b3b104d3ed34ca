// How much of a profile no longer fits the code. LLVM says nothing of most of it, and floods the
// log with the rest.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "pgoloop/profile/profile.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::profile {

// What an optimized build shows of its code.
struct BuiltCode {
  std::vector<fs::path> objects;
  std::set<std::string> sources;  // as the compiler was given them
  fs::path log;
  DecisionSource decisions;  // empty if they were not recorded
};

struct StaleFunction {
  std::string name;
  double share = 0;
  bool gone = false;  // else it has changed
};

struct Staleness {
  double share = 0;  // of all counts
  double gone_share = 0;
  double salvaged_share = 0;
  std::vector<StaleFunction> worst;
};

Staleness measure_staleness(const Profile& profile, const BuiltCode& code);

// What the lines of a build's log that tell of staleness have in them.
inline Strings staleness_marks() {
  return {"(hash mismatch) ", "of samples are"};
}

}  // namespace pgoloop::profile
