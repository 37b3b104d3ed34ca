#pragma once

#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop::shim {

// All empty unless the build replays inline decisions.
struct ReplayOptions {
  Strings words;  // for the command line
  Strings files;  // that they name
  Hash content;
  std::string lines;  // all that the files hold
};

// Writes the replay files for one run of a command. `run` tells the runs of one command apart. With
// `bitcode`, they have only the lines that bear on it.
ReplayOptions replay_options(const TreeLayout& tree, const CommandRecord& record, const std::string& run,
                             const fs::path& bitcode = {});

// A command line without the options of replay, if they change nothing while no line is given.
std::optional<Strings> without_idle_replay(const Strings& argv, const ReplayOptions& replay);

}  // namespace pgoloop::shim
