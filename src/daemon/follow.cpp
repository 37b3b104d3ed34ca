#include "pgoloop/daemon/follow.hpp"

#include <fmt/core.h>

#include <charconv>
#include <thread>

#include "home.hpp"
#include "pgoloop/daemon/order.hpp"
#include "pgoloop/engine/stage_log.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::daemon {
namespace {

constexpr std::chrono::milliseconds pause(40);
// Long enough for a service manager to start it again.
constexpr double seconds_without_daemon = 10;
constexpr double seconds_to_obey = 60;

store::JobRecord look_at(store::Store& store, JobId job) {
  mark_dead_jobs(store);
  store::JobRecord record = job_named(store, std::to_string(number(job)));
  if (record.finished_at) forget_order(store.root(), job);
  return record;
}

}  // namespace

store::JobRecord job_named(const store::Store& store, const std::string& name) {
  std::int64_t id = 0;
  const bool is_number =
      std::from_chars(name.data(), name.data() + name.size(), id).ptr == name.data() + name.size();
  if (auto job = is_number ? find_job(store, JobId(id)) : std::nullopt) return std::move(*job);
  throw bad_input(fmt::format("there is no job '{}'", printable(name)), "'pgoloop jobs' lists them");
}

store::JobRecord follow(store::Store& store, JobId job, const engine::Observer& observer) {
  std::int64_t last_seen = 0;
  std::optional<store::Event> running;
  Stopwatch in_stage;
  for (Stopwatch unattended;; std::this_thread::sleep_for(pause)) {
    store::JobRecord record = look_at(store, job);
    for (const store::StoredEvent& stored : events_after(store, job, last_seen)) {
      last_seen = stored.id;
      observer(stored.event);
      if (stored.event.kind == store::EventKind::Note) continue;
      const bool has_begun = stored.event.kind == store::EventKind::Started && stored.event.stage_id;
      running = has_begun ? std::optional(stored.event) : std::nullopt;
      in_stage = {};
    }
    if (record.finished_at) return record;
    throw_if_interrupted();
    if (record.state == "running" && running) {
      observer({store::EventKind::Progress, running->stage, engine::progress_of(store, *running->stage_id),
                in_stage.seconds()});
    }
    if (record.state == "running" || Home(store.root()).is_occupied()) unattended = {};
    if (unattended.seconds() > seconds_without_daemon) {
      throw failure(fmt::format("job {} is queued, but the daemon is not running", number(job)),
                    fmt::format("run 'pgoloop daemon start', and then 'pgoloop wait {}'", number(job)));
    }
  }
}

store::JobRecord cancel(store::Store& store, JobId job) {
  cancel_job(store, job);
  for (const Stopwatch waited; waited.seconds() < seconds_to_obey; std::this_thread::sleep_for(pause)) {
    if (store::JobRecord record = look_at(store, job); record.finished_at) return record;
  }
  throw failure(fmt::format("job {} has been asked to end, but has not yet", number(job)),
                "'pgoloop jobs' shows its process");
}

}  // namespace pgoloop::daemon
