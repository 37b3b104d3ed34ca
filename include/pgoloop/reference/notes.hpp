#pragma once

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::reference {

// Names the files of a build that did not get all of pgoloop's flags, and says why.
Strings notes_on_treatments(const shim::TreeLayout& tree, const std::vector<shim::CommandRecord>& commands);

}  // namespace pgoloop::reference
