// A job is one worker's task; its events are everything that it has to say.
#pragma once

#include <optional>
#include <string>

#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::store {

enum class EventKind { Started, Progress, Finished, Reused, Failed, Note };
inline const Strings& names_of(EventKind) {
  static const Strings names = {"started", "progress", "finished", "reused", "failed", "note"};
  return names;
}

struct Event {
  EventKind kind = EventKind::Note;
  std::string stage;
  std::string message;
  double seconds = 0;
  std::optional<StageId> stage_id;
};

struct StoredEvent {
  std::int64_t id = 0;
  std::string at;
  Event event;
};

// The worker holds the lock for as long as it lives; that is how others know that it does.
struct RunningJob {
  JobId id;
  FileLock lock;
};

// The generations that a job will read, as it names them. Retention spares these.
struct JobNeeds {
  std::optional<std::string> profile;
  std::optional<std::string> replay;
  Strings others;

  void fields(auto& field) {
    field("profile", profile);
    field("replay", replay);
    field("others", others);
  }
};

struct JobRecord {
  JobId id;
  std::string kind;
  std::string directory;
  JobNeeds needs;
  std::string state;  // queued, running, succeeded, failed, interrupted, cancelled
  bool of_daemon = false;
  bool cancel_asked = false;
  std::optional<int> pid;
  std::optional<GenerationId> generation;
  std::optional<Error> error;
  std::vector<StageUse> stages;  // as this job saw them, once it has ended
  std::string created_at;
  std::optional<std::string> started_at;
  std::optional<std::string> finished_at;
};

// A job that starts at once needs to name nothing, since the store's lock keeps gc away while it runs.
RunningJob start_job(Store& store, const std::string& kind, const fs::path& directory);
JobId queue_job(Store& store, const std::string& kind, const fs::path& directory, const JobNeeds& needs);
// Nothing if it is not queued any more.
std::optional<RunningJob> claim_job(Store& store, JobId job);

void add_event(Store& store, JobId job, const Event& event);
std::vector<StoredEvent> events_after(const Store& store, JobId job, std::int64_t last_seen);

// With an error, the generation that the job was making fails too. A job of the daemon's that was
// interrupted, and not cancelled, is queued again.
void finish_job(Store& store, JobId job, std::optional<GenerationId> generation,
                const std::optional<Error>& error, const std::vector<StageUse>& stages = {});
// A queued job ends at once; a running one is asked to.
void cancel_job(Store& store, JobId job);
// The error with which a cancelled job ends.
Error cancellation();
bool is_cancel_asked(const Store& store, JobId job);
void mark_dead_jobs(Store& store);

std::optional<JobRecord> find_job(const Store& store, JobId job);
// Newest first.
std::vector<JobRecord> recent_jobs(const Store& store, std::int64_t limit);
// Queued or running, oldest first.
std::vector<JobRecord> unfinished_jobs(const Store& store);
// Since the last job of this kind was made.
std::optional<double> seconds_since_job(const Store& store, const std::string& kind);
// Whether an earlier try of this job ran the stage.
bool ran_stage(const Store& store, JobId job, StageId stage);

}  // namespace pgoloop::store
