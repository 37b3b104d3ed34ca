// A job is one worker's task; its events are everything that it has to say.
#pragma once

#include <optional>
#include <string>

#include "pgoloop/store/store.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/json_fwd.hpp"

namespace pgoloop::store {

enum class EventKind { Started, Progress, Finished, Reused, Failed, Note };

struct Event {
  EventKind kind = EventKind::Note;
  std::string stage;
  std::string message;
  double seconds = 0;
};

// The worker holds the lock for as long as it lives; that is how others know that it does.
struct RunningJob {
  JobId id;
  FileLock lock;
};

// `request` must hold no environment variables: they may be secrets.
RunningJob start_job(Store& store, const std::string& kind, const fs::path& directory, const Json& request);
void add_event(Store& store, JobId job, const Event& event);
// With an error, the generation that the job was making fails too.
void finish_job(Store& store, JobId job, std::optional<GenerationId> generation,
                const std::optional<Error>& error);
void mark_dead_jobs(Store& store);

}  // namespace pgoloop::store
