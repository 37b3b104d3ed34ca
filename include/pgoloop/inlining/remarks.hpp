#pragma once

#include <vector>

#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/toolchain/inline_record.hpp"
#include "pgoloop/toolchain/profile_record.hpp"

namespace pgoloop::inlining {

// What the build was optimized with.
struct RemarksProfile {
  std::optional<ProfileKind> kind;
  Strings counted_functions;  // those that have any count
};

// Reads the remarks that a build's commands left in its tree, prelink's first. Gives the holes in
// that record, each as a sentence.
Strings read_remarks(const shim::TreeLayout& tree, const std::vector<shim::CommandRecord>& commands,
                     const RemarksProfile& profile, const DecisionVisitor& visit);

}  // namespace pgoloop::inlining
