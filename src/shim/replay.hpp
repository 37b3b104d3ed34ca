#pragma once

#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop::shim {

// All empty unless the build replays inline decisions.
struct ReplayOptions {
  Strings words;  // for the command line
  Strings files;  // that they name
  Hash content;
};

// Writes the replay files for one run of a command. `run` tells the runs of one command apart.
ReplayOptions replay_options(const TreeLayout& tree, const CommandRecord& record, const std::string& run);

}  // namespace pgoloop::shim
