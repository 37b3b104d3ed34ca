// Commands in, findings out: what really went into each link.
#pragma once

#include <string>
#include <vector>

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::audit {

// An object file or archive that was linked, but not built with the profile.
struct Unprofiled {
  fs::path file;
  std::size_t objects = 0;
  Strings links;
};

struct Findings {
  std::size_t compiles = 0;
  std::size_t links = 0;
  std::vector<Unprofiled> unprofiled;
};

// `commands` are the successful compiles and links, in the order that they ended.
Findings audit(const std::vector<shim::CommandRecord>& commands);

}  // namespace pgoloop::audit
