// Starts a worker for each queued job, and does the daemon's chores between them.
#pragma once

#include <map>

#include "pgoloop/daemon/daemon.hpp"
#include "pgoloop/store/jobs.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::daemon {

class Scheduler {
 public:
  Scheduler(const DaemonSpec& spec, store::Store& store);

  void step();

 private:
  void reap_workers();
  void start_workers();
  void forget_ended_orders() const;
  bool has_enough_uploads();
  void queue_refresh();
  void apply_retention();

  const DaemonSpec& spec_;
  store::Store& store_;
  fs::path program_;
  // Ending one puts its job back in the queue.
  std::map<JobId, Process> workers_;
  std::optional<Stopwatch> since_retention_;
  std::optional<Stopwatch> since_survey_;
  std::int64_t thin_uploads_ = 0;  // so many were found to be too few
};

}  // namespace pgoloop::daemon
