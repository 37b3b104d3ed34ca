// Watches a job through the store, so that it does not matter who runs it.
#pragma once

#include "pgoloop/engine/job.hpp"

namespace pgoloop::daemon {

// Bad input if there is none of that number.
store::JobRecord job_named(const store::Store& store, const std::string& name);
// Replays its events from the first, and returns when it has ended.
store::JobRecord follow(store::Store& store, JobId job, const engine::Observer& observer);
// Returns when it has ended, with all its processes.
store::JobRecord cancel(store::Store& store, JobId job);

}  // namespace pgoloop::daemon
