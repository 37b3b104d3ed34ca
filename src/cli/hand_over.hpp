// A job that the daemon does looks to its user like one that is done here.
#pragma once

#include "pgoloop/cli/command.hpp"
#include "pgoloop/config/config.hpp"
#include "pgoloop/store/store.hpp"

namespace pgoloop::cli {

struct Placement {
  bool detach = false;
  bool no_daemon = false;
};
void declare_placement(Command& command, Placement& placement);

// Nothing if the job is to run in this process.
std::optional<Outcome> hand_over(const Globals& globals, const Placement& placement,
                                 const config::Overrides& overrides);
// Shows its progress until it ends.
Outcome outcome_of_job(store::Store& store, JobId job, const Globals& globals);

}  // namespace pgoloop::cli
