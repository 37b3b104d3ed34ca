#pragma once

#include <vector>

#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::inlining {

// Reads the remarks that a build's commands left in its tree, prelink's first. Gives the holes in
// that record, each as a sentence.
Strings read_remarks(const shim::TreeLayout& tree, const std::vector<shim::CommandRecord>& commands,
                     bool has_early_inliner, const DecisionVisitor& visit);

}  // namespace pgoloop::inlining
