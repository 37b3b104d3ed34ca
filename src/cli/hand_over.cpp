#include "hand_over.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "bisect.hpp"
#include "outcome.hpp"
#include "pgoloop/daemon/client.hpp"
#include "pgoloop/daemon/follow.hpp"
#include "pgoloop/report/progress.hpp"
#include "pgoloop/store/bisections.hpp"
#include "pgoloop/support/interrupt.hpp"

namespace pgoloop::cli {
namespace {

std::optional<std::string> reason_to_stay(const daemon::Order& order, const Placement& placement) {
  if (Document::parse(order_text(order)).as<daemon::Order>() != order)
    return "an argument, a variable or the directory is not UTF-8";
  int waiting = 0;
  const bool has_input =
      ::isatty(STDIN_FILENO) == 0 && ::ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
  if (has_input && !placement.detach) return "a workload may want standard input";
  return std::nullopt;
}

}  // namespace

Outcome outcome_of_job(store::Store& store, JobId job, const Globals& globals) {
  if (find_job(store, job)->kind == store::bisect_job) {
    const std::optional<Error> error = daemon::follow(store, job, bisection_progress()).error;
    return outcome_of({job, bisection_of(store, job).value_or(Bisection()), error});
  }
  const store::JobRecord ended = daemon::follow(store, job, report::Progress());
  workflows::RunResult result{.error = ended.error};
  if (ended.generation) {
    result.generation = load_generation(store, *ended.generation);
    if (!ended.stages.empty()) result.generation->stages = ended.stages;
  } else if (!ended.error) {
    result.error = bad_input(
        fmt::format("job {} succeeded, but its generation has been removed", number(job)), "run it again");
  }
  Outcome outcome = outcome_of(result, globals);
  outcome.document.add({{"job", job}});
  return outcome;
}

void declare_placement(Command& command, Placement& placement) {
  command.flag("--detach", placement.detach, "Queue the job with the daemon, and return");
  command.flag("--no-daemon", placement.no_daemon, "Run in this process even if the daemon is up");
}

std::optional<Outcome> hand_over(const Globals& globals, const Placement& placement,
                                 const config::Overrides& overrides) {
  const bool detached = placement.detach;
  if (detached && placement.no_daemon)
    throw bad_input("--detach needs the daemon, and --no-daemon forbids it", "drop one of them");
  if (globals.job || placement.no_daemon) return std::nullopt;
  // A slip in the configuration is reported now, not when the job's turn comes.
  if (detached) config::load_config(globals.project, overrides);
  if (!daemon::status(globals.store)) {
    if (detached)
      throw bad_input("--detach needs the daemon, which is not running",
                      "start it with 'pgoloop daemon start'");
    return std::nullopt;
  }
  const daemon::Order order = daemon::order_here(globals.arguments, globals.project);
  if (const auto reason = reason_to_stay(order, placement)) {
    if (detached)
      throw bad_input("the daemon cannot take this job: " + *reason, "change that, or drop --detach");
    say(fmt::format("note: running here and not in the daemon, since {}", *reason));
    return std::nullopt;
  }
  defer_interrupts();
  const JobId job = daemon::submit(globals.store, order);
  if (detached)
    return Outcome{{{"job", number(job)}},
                   fmt::format("Queued job {0}. Follow it with 'pgoloop wait {0}'.\n", number(job))};
  say(fmt::format("note: the daemon has this as job {}", number(job)));
  pollfd input = {STDIN_FILENO, POLLIN, 0};
  if (fs::is_fifo("/dev/stdin") && (::poll(&input, 1, 0) == 0 || (input.revents & POLLIN) != 0))
    say("note: its workloads get no standard input; add --no-daemon if they read this pipe");
  store::Store store(globals.store, store::Purpose::Change);
  try {
    return outcome_of_job(store, job, globals);
  } catch (const Error& error) {
    if (error.status() >= ExitStatus::Interrupted) daemon::cancel(store, job);
    throw;
  }
}

}  // namespace pgoloop::cli
