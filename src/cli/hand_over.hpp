// A run that the daemon does looks to its user like one that is done here.
#pragma once

#include "pgoloop/cli/command.hpp"
#include "pgoloop/store/store.hpp"

namespace pgoloop::cli {

enum class Attachment { Attached, Detached };
// Nothing if the job is to run in this process.
std::optional<Outcome> hand_over(const Globals& globals, Attachment attachment);
// Shows its progress until it ends.
Outcome outcome_of_job(store::Store& store, JobId job, const Globals& globals);

}  // namespace pgoloop::cli
