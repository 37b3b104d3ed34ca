#include "pgoloop/store/jobs.hpp"

#include <array>

#include "sql.hpp"

namespace pgoloop::store {
namespace {

std::optional<FileLock> try_lock_job(const Store& store, JobId job) {
  return FileLock::try_acquire(store.lock_path("job-" + std::to_string(number(job))), LockMode::Exclusive);
}

}  // namespace

RunningJob start_job(Store& store, const std::string& kind, const fs::path& directory, const Json& request) {
  std::optional<RunningJob> job;
  store.transaction([&] {
    const JobId id = *Sql(store,
                          "INSERT INTO job (kind, directory, request, state, pid, created_at, started_at) "
                          "VALUES (?, ?, ?, 'running', ?, " +
                              sql_now + ", " + sql_now + ") RETURNING id")
                          .with(kind, directory, request, ::getpid())
                          .first<JobId>();
    job.emplace(id, try_lock_job(store, id).value());
  });
  return std::move(*job);
}

void add_event(Store& store, JobId job, const Event& event) {
  static constexpr std::array names = {"started", "progress", "finished", "reused", "failed", "note"};
  Sql(store,
      "INSERT INTO event (job_id, at, kind, stage, message, seconds) VALUES (?, " + sql_now + ", ?, ?, ?, ?)")
      .with(job, names.at(static_cast<std::size_t>(event.kind)), event.stage, event.message, event.seconds)
      .run();
}

void finish_job(Store& store, JobId job, std::optional<GenerationId> generation,
                const std::optional<Error>& error) {
  const ExitStatus status = error ? error->status() : ExitStatus::Done;
  const char* state = !error ? "succeeded" : status >= ExitStatus::Interrupted ? "interrupted" : "failed";
  const auto message = error ? std::optional<std::string>(error->what()) : std::nullopt;
  const auto hint = error ? std::optional(error->hint()) : std::nullopt;
  store.transaction([&] {
    Sql(store,
        "UPDATE job SET state = ?, generation_id = ?, exit_status = ?, error = ?, hint = ?, finished_at = " +
            sql_now + " WHERE id = ? AND state = 'running'")
        .with(state, generation, status, message, hint, job)
        .run();
    Sql(store, "UPDATE generation SET status = ?, error = ?, hint = ?, finished_at = " + sql_now +
                   " WHERE job_id = ? AND status = 'running'")
        .with(state, message, hint, job)
        .run();
  });
  fs::remove(store.lock_path("job-" + std::to_string(number(job))));
}

void mark_dead_jobs(Store& store) {
  for (const JobId job : Sql(store, "SELECT id FROM job WHERE state = 'running'").column<JobId>()) {
    const auto lock = try_lock_job(store, job);
    if (!lock) continue;
    finish_job(store, job,
               Sql(store, "SELECT id FROM generation WHERE job_id = ?").with(job).first<GenerationId>(),
               Error(ExitStatus::Terminated, "pgoloop was killed",
                     "run the same command again to go on from the last finished stage"));
  }
}

}  // namespace pgoloop::store
