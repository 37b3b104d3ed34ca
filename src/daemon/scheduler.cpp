#include "scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "home.hpp"
#include "log.hpp"
#include "pgoloop/daemon/order.hpp"
#include "pgoloop/store/uploads.hpp"
#include "pgoloop/support/installation.hpp"
#include "pgoloop/workflows/uploads.hpp"

namespace pgoloop::daemon {
namespace {

constexpr double seconds_between_retentions = 3600;

}  // namespace

Scheduler::Scheduler(const DaemonSpec& spec, store::Store& store)
    : spec_(spec), store_(store), program_(own_program()) {
  forget_ended_orders();
}

void Scheduler::step() {
  reap_workers();
  mark_dead_jobs(store_);
  queue_refresh();
  apply_retention();
  start_workers();
}

// What a crash left: the order of a job that ended, or of one that was never acknowledged.
void Scheduler::forget_ended_orders() const {
  const Home home(spec_.store);
  std::set<fs::path> wanted;
  for (const store::JobRecord& job : unfinished_jobs(store_)) wanted.insert(home.order(job.id));
  for (const fs::directory_entry& order : fs::directory_iterator(home.orders())) {
    if (!wanted.contains(order.path())) fs::remove(order);
  }
}

void Scheduler::reap_workers() {
  for (auto worker = workers_.begin(); worker != workers_.end();) {
    auto& [job, process] = *worker;
    const std::optional<ProcessExit> exit =
        is_cancel_asked(store_, job) ? process.end() : process.wait_for(0);
    if (!exit) {
      ++worker;
      continue;
    }
    // Not queued again: what crashed one worker would crash the next.
    if (!exit->ok())
      finish_job(store_, job, {},
                 failure("the job's worker " + exit->describe(),
                         "check the free memory and disk space, and run it again"));
    if (const auto record = find_job(store_, job); record && record->finished_at) {
      forget_order(spec_.store, job);
      log_info(fmt::format("job {} {}", number(job), record->state));
    }
    since_retention_.reset();
    worker = workers_.erase(worker);
  }
}

void Scheduler::start_workers() {
  const std::vector<store::JobRecord> jobs = unfinished_jobs(store_);
  // Also those that a killed daemon left, while they end.
  auto busy = std::ssize(workers_) + std::ranges::count_if(jobs, [&](const store::JobRecord& job) {
                return job.of_daemon && job.state == "running" && !workers_.contains(job.id);
              });
  for (const store::JobRecord& job : jobs) {
    if (job.state != "queued" || workers_.contains(job.id) || busy >= spec_.config.daemon.jobs) continue;
    ++busy;
    const std::string name = std::to_string(number(job.id));
    workers_.try_emplace(job.id,
                         ProcessSpec{{program_, "--store", spec_.store, "daemon", "work", name},
                                     "/",
                                     {{cache_token_variable, environment_value(cache_token_variable)}},
                                     "/dev/null"});
    log_info("job " + name + " started");
  }
}

bool Scheduler::has_enough_uploads() {
  const std::int64_t pending = count_pending_uploads(store_);
  if (pending == 0) thin_uploads_ = 0;
  if (pending == thin_uploads_ ||
      (since_survey_ && since_survey_->seconds() < *spec_.config.daemon.refresh_seconds))
    return false;
  since_survey_.emplace();
  try {
    const profile::Density density =
        workflows::density_of_pending(store_, spec_.config.plan.sampling.min_density);
    thin_uploads_ = density.is_enough() ? 0 : pending;
    if (thin_uploads_ > 0) log_info("the refresh waits: the new uploads have " + density.describe());
    return density.is_enough();
  } catch (const Error&) {
    // The job will meet the same fault, and show it where users look.
    return true;
  }
}

void Scheduler::queue_refresh() {
  const config::DaemonSettings& settings = spec_.config.daemon;
  if (!settings.refresh_seconds ||
      seconds_since_job(store_, "refresh").value_or(HUGE_VAL) < *settings.refresh_seconds)
    return;
  if (std::ranges::count(unfinished_jobs(store_), "refresh", &store::JobRecord::kind) > 0 ||
      !has_enough_uploads())
    return;
  Strings arguments = {"run", "--from-uploads"};
  if (settings.refresh_label) arguments.push_back("--label=" + *settings.refresh_label);
  enqueue(store_, order_here(arguments, spec_.project));
}

void Scheduler::apply_retention() {
  const store::Retention& retention = spec_.config.retention;
  if (!spec_.config.has_retention_table || !workers_.empty() ||
      (since_retention_ && since_retention_->seconds() < seconds_between_retentions))
    return;
  const auto alone = FileLock::try_acquire(store_.lock_path("store"), LockMode::Exclusive);
  if (!alone) return;
  since_retention_.emplace();
  const std::vector<GenerationId> expired = expired_generations(store_, retention);
  if (expired.empty()) return;
  std::uint64_t freed = remove_generations(store_, expired, retention);
  freed += shrink_cache(store_, retention, *spec_.config.host.cache.max_bytes);
  log_info(fmt::format("retention removed {} and freed {}", counted(expired.size(), "generation"),
                       format_bytes(freed)));
}

}  // namespace pgoloop::daemon
