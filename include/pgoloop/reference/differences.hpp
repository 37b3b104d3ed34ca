// Holds an optimized build to the reference.
#pragma once

#include "pgoloop/reference/interface.hpp"
#include "pgoloop/reference/verification.hpp"
#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::reference {

struct BuiltTree {
  shim::TreeLayout tree;
  fs::path directory;  // what $PGOLOOP_BUILD names
};

// The files that a build made, from the root of its tree.
Strings read_inventory(const shim::TreeLayout& tree);

struct Sides {
  BuiltTree reference;
  BuiltTree optimized;
  std::vector<fs::path> outputs;  // of the reference, from its directory
  // A second reference build shows what varies from one build to the next anyway.
  std::optional<BuiltTree> again;
  // The first is from an earlier job, so a header that is as in the second is right.
  bool reference_is_old = false;
};

// Nothing is allowed yet.
Verification compare_builds(const Sides& sides);

// The compiles to which the project itself gave other flags. These have no cause yet.
std::vector<Difference> flag_differences(const Sides& sides);

// What is known of the two links of one output.
struct LinkFacts {
  bool have_same_flags = false;
  std::function<bool(const std::string& symbol)> may_be_inlined_away;
};
// These have no cause yet.
std::vector<Difference> interface_differences(const fs::path& output, const Interface& reference,
                                              const Interface& optimized, const LinkFacts& links);

}  // namespace pgoloop::reference
