#pragma once

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::shim {

// Gives a command that is about to run its inline replay files, if the build has any.
void add_replay_files(const TreeLayout& tree, CommandRecord& record);

}  // namespace pgoloop::shim
