#include "pgoloop/store/jobs.hpp"

#include <unistd.h>

#include "sql.hpp"

namespace pgoloop::store {
namespace {

using Text = std::optional<std::string>;

fs::path lock_of(const Store& store, JobId job) {
  return store.lock_path("job-" + std::to_string(number(job)));
}

// A job's row has each use as a list, in the order of the struct's members.
Document describe(const std::vector<StageUse>& stages) {
  std::vector<std::vector<Document>> rows;
  for (const StageUse& use : stages) {
    rows.push_back({Document::of(use.name), Document::of(use.kind), Document::of(use.stage),
                    Document::of(use.seconds), Document::of(use.reused), Document::of(use.why)});
  }
  return Document::of(rows);
}

std::vector<StageUse> stage_uses_in(const Document& described) {
  std::vector<StageUse> stages;
  for (const std::vector<Document>& row : described.as<std::vector<std::vector<Document>>>()) {
    stages.push_back({.name = row.at(0).as<std::string>(),
                      .kind = row.at(1).as<std::string>(),
                      .stage = row.at(2).as<StageId>(),
                      .seconds = row.at(3).as<double>(),
                      .reused = row.at(4).as<bool>()});
    if (row.size() > 5) stages.back().why = row[5].as<std::optional<std::string>>();
  }
  return stages;
}

template <typename... Values>
std::vector<JobRecord> jobs_where(const Store& store, const std::string& condition, const Values&... values) {
  Sql row(
      store,
      "SELECT id, kind, directory, request, state, of_daemon, cancel_asked, pid, generation_id, exit_status, "
      "error, hint, stages, created_at, started_at, finished_at FROM job WHERE " +
          condition);
  std::vector<JobRecord> jobs;
  for (row.with(values...); row.next();) {
    JobRecord job{.id = row.get<JobId>(0),
                  .kind = row.get<std::string>(1),
                  .directory = row.get<std::string>(2),
                  .needs = row.get<Document>(3).as<JobNeeds>(),
                  .state = row.get<std::string>(4),
                  .of_daemon = row.get<bool>(5),
                  .cancel_asked = row.get<bool>(6),
                  .pid = row.get<std::optional<int>>(7),
                  .generation = row.get<std::optional<GenerationId>>(8),
                  .created_at = row.get<std::string>(13),
                  .started_at = row.get<Text>(14),
                  .finished_at = row.get<Text>(15)};
    if (const Text message = row.get<Text>(10))
      job.error.emplace(row.get<ExitStatus>(9), *message, row.get<std::string>(11));
    if (const auto stages = row.get<std::optional<Document>>(12)) job.stages = stage_uses_in(*stages);
    jobs.push_back(job);
  }
  return jobs;
}

}  // namespace

Error cancellation() {
  return {ExitStatus::Terminated, "the job was cancelled",
          "run the same command again to go on from the last finished stage"};
}

JobId queue_job(Store& store, const std::string& kind, const fs::path& directory, const JobNeeds& needs) {
  return *Sql(store,
              "INSERT INTO job (kind, directory, request, state, of_daemon, created_at) "
              "VALUES (?, ?, ?, 'queued', 1, " +
                  sql_now + ") RETURNING id")
              .with(kind, directory, Document::of(needs))
              .first<JobId>();
}

std::optional<RunningJob> claim_job(Store& store, JobId job) {
  std::optional<RunningJob> claimed;
  store.transaction([&] {
    Sql claim(store, "UPDATE job SET state = 'running', pid = ?, started_at = " + sql_now +
                         " WHERE id = ? AND state = 'queued' RETURNING id");
    if (!claim.with(::getpid(), job).first<JobId>()) return;
    // A new file, since the worker of an earlier try may not have gone yet.
    fs::remove(lock_of(store, job));
    claimed.emplace(job, FileLock::acquire(lock_of(store, job), LockMode::Exclusive, {}));
  });
  return claimed;
}

RunningJob start_job(Store& store, const std::string& kind, const fs::path& directory) {
  std::optional<RunningJob> job;
  store.transaction([&] {
    job = claim_job(store, queue_job(store, kind, directory, {}));
    Sql(store, "UPDATE job SET of_daemon = 0 WHERE id = ?").with(job->id).run();
  });
  return std::move(*job);
}

void add_event(Store& store, JobId job, const Event& event) {
  Sql(store, "INSERT INTO event (job_id, at, kind, stage, message, seconds, stage_id) VALUES (?, " + sql_now +
                 ", ?, ?, ?, ?, ?)")
      .with(job, name_of(event.kind), event.stage, event.message, event.seconds, event.stage_id)
      .run();
}

std::vector<StoredEvent> events_after(const Store& store, JobId job, std::int64_t last_seen) {
  Sql row(store,
          "SELECT id, at, kind, stage, message, seconds, stage_id FROM event WHERE job_id = ? AND id > ? "
          "ORDER BY id");
  std::vector<StoredEvent> events;
  for (row.with(job, last_seen); row.next();) {
    const Event event{.kind = named<EventKind>(row.get<std::string>(2), "event"),
                      .stage = row.get<std::string>(3),
                      .message = row.get<std::string>(4),
                      .seconds = row.get<double>(5),
                      .stage_id = row.get<std::optional<StageId>>(6)};
    events.push_back({row.get<std::int64_t>(0), row.get<std::string>(1), event});
  }
  return events;
}

void finish_job(Store& store, JobId job, std::optional<GenerationId> generation,
                const std::optional<Error>& given, const std::vector<StageUse>& stages) {
  store.transaction([&] {
    const std::optional<JobRecord> record = find_job(store, job);
    if (!record || record->finished_at) return;
    const bool cancelled = given && record->cancel_asked;
    const std::optional<Error> error = cancelled ? cancellation() : given;
    const ExitStatus status = error ? error->status() : ExitStatus::Done;
    const bool interrupted = status >= ExitStatus::Interrupted;
    const char* state = "succeeded";
    if (error) state = interrupted ? "interrupted" : "failed";
    const Text message = error ? Text(error->what()) : std::nullopt;
    const Text hint = error ? Text(error->hint()) : std::nullopt;
    Sql(store, "UPDATE generation SET status = ?, error = ?, hint = ?, finished_at = " + sql_now +
                   " WHERE job_id = ? AND status = 'running'")
        .with(state, message, hint, job)
        .run();
    if (interrupted && record->of_daemon && !cancelled) {
      Sql(store, "UPDATE job SET state = 'queued', pid = NULL WHERE id = ?").with(job).run();
      return add_event(store, job,
                       {.message = "interrupted; the daemon will go on from the last finished stage"});
    }
    Sql(store,
        "UPDATE job SET state = ?, generation_id = ?, exit_status = ?, error = ?, hint = ?, stages = ?, "
        "finished_at = " +
            sql_now + " WHERE id = ?")
        .with(cancelled ? "cancelled" : state, generation, status, message, hint, describe(stages), job)
        .run();
    fs::remove(lock_of(store, job));
  });
}

void cancel_job(Store& store, JobId job) {
  store.transaction([&] {
    Sql ask(store, "UPDATE job SET cancel_asked = 1 WHERE id = ? AND finished_at IS NULL RETURNING state");
    if (ask.with(job).first<std::string>() == "queued") finish_job(store, job, {}, cancellation());
  });
}

bool is_cancel_asked(const Store& store, JobId job) {
  return Sql(store, "SELECT cancel_asked FROM job WHERE id = ?").with(job).first<bool>().value_or(false);
}

void mark_dead_jobs(Store& store) {
  // Shared, so that two who look at once do not take each other for the worker.
  const auto is_dead = [&](JobId job) {
    return FileLock::try_acquire(lock_of(store, job), LockMode::Shared).has_value();
  };
  for (const JobId job : Sql(store, "SELECT id FROM job WHERE state = 'running'").column<JobId>()) {
    if (!is_dead(job)) continue;
    store.transaction([&] {
      const std::optional<JobRecord> now = find_job(store, job);
      if (!now || now->state != "running" || !is_dead(job)) return;
      finish_job(store, job,
                 Sql(store, "SELECT id FROM generation WHERE job_id = ? ORDER BY id DESC")
                     .with(job)
                     .first<GenerationId>(),
                 Error(ExitStatus::Terminated, "pgoloop was killed",
                       "run the same command again to go on from the last finished stage"));
    });
  }
}

std::optional<JobRecord> find_job(const Store& store, JobId job) {
  std::vector<JobRecord> found = jobs_where(store, "id = ?", job);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<JobRecord> recent_jobs(const Store& store, std::int64_t limit) {
  return jobs_where(store, "1 ORDER BY id DESC LIMIT ?", limit);
}

std::vector<JobRecord> unfinished_jobs(const Store& store) {
  return jobs_where(store, "state IN ('queued', 'running') ORDER BY id");
}

std::optional<double> seconds_since_job(const Store& store, const std::string& kind) {
  return Sql(store, "SELECT " + sql_age("created_at") + " FROM job WHERE kind = ? ORDER BY id DESC LIMIT 1")
      .with(kind)
      .first<double>();
}

bool ran_stage(const Store& store, JobId job, StageId stage) {
  return Sql(store, "SELECT 1 FROM event WHERE job_id = ? AND stage_id = ? AND kind = 'started'")
      .with(job, stage)
      .first<int>()
      .has_value();
}

}  // namespace pgoloop::store
