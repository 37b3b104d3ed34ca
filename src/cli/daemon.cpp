#include "pgoloop/daemon/daemon.hpp"

#include <fmt/core.h>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/daemon/client.hpp"

namespace pgoloop::cli {
namespace {

Outcome describe_running(const daemon::Health& health, std::string_view verb) {
  const daemon::Addresses& addresses = health.addresses;
  std::vector<Strings> rows = {
      {"jobs", fmt::format("{} running, {} queued", health.jobs_running, health.jobs_queued)},
      {"uploads", fmt::format("{} not merged yet", health.uploads_pending)},
      {"version", health.version},
      {"socket", addresses.socket}};
  if (addresses.url) rows.push_back({"url", *addresses.url});
  if (addresses.token_file) rows.push_back({"token file", *addresses.token_file});
  if (addresses.url) rows.push_back({"browser", "open the URL; the password is the token in that file"});
  rows.push_back({"log", addresses.log});
  Outcome outcome{
      {{"running", true}},
      fmt::format("The daemon {} as process {}.\n{}", verb, health.pid, format_table(rows, "  "))};
  outcome.document.add(Document::of(health));
  return outcome;
}

Outcome not_running(const std::string& text) {
  return {{{"running", false}, {"pid", Document::null()}}, text};
}

void add_start(Command& parent) {
  struct Arguments {
    bool foreground = false;
    std::optional<int> jobs;
    std::optional<std::string> listen;
    config::Overrides overrides;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command command =
      parent.subcommand("start", "Start this store's daemon", "pgoloop daemon start --jobs 2 --listen 8470");
  command.flag("--foreground", arguments->foreground, "Stay attached, and log to standard error too");
  command.option("--jobs", "N", arguments->jobs, "How many jobs may run at once (default: 1)");
  command.option("--listen", "[HOST:]PORT", arguments->listen,
                 "Also serve reading and uploads over TCP, with a token");
  command.option("--set", "KEY=VALUE", arguments->overrides.assignments,
                 "Override a key of pgoloop.toml; repeatable");
  command.on_run([arguments](const Globals& globals) {
    if (arguments->jobs)
      arguments->overrides.assignments.push_back(fmt::format("daemon.jobs={}", *arguments->jobs));
    daemon::DaemonSpec spec{globals.project, globals.store,
                            config::load_config(globals.project, arguments->overrides)};
    if (arguments->listen) spec.config.daemon.listen = *arguments->listen;
    if (arguments->foreground) {
      daemon::serve_in_foreground(spec);
      return not_running("");
    }
    if (const auto health = daemon::status(globals.store))
      return describe_running(*health, "was already running, with its earlier settings,");
    daemon::start_in_background(spec);
    const auto health = daemon::status(globals.store);
    if (!health)
      throw failure("the daemon ended as soon as it had started", "try 'pgoloop daemon start --foreground'");
    return describe_running(*health, "has started");
  });
}

Outcome stop(const Globals& globals) {
  if (!daemon::status(globals.store)) return not_running("The daemon was not running.\n");
  daemon::stop(globals.store);
  return not_running("The daemon has stopped. Its next start goes on with any jobs that were left.\n");
}

Outcome status(const Globals& globals) {
  if (const auto health = daemon::status(globals.store)) return describe_running(*health, "is running");
  Outcome outcome = not_running("");
  outcome.error = refusal("the daemon is not running", "start it with 'pgoloop daemon start'");
  return outcome;
}

void add_work(Command& parent) {
  const auto job = std::make_shared<int>();
  Command command = parent.subcommand("work", "What the daemon starts for each job", "pgoloop daemon work 7");
  command.hide();
  command.option("JOB", "", *job, "Its number");
  command.on_run([job](const Globals& globals) {
    daemon::work_on(globals.store, JobId(*job), [&](const daemon::Order& order) {
      execute(order.arguments, {Workspace{fs::current_path(), globals.store}, false, order.arguments, *job},
              [](Command& root) {
                add_run(root);
                add_bisect(root);
              });
    });
    return Outcome();
  });
}

}  // namespace

void add_daemon(Command& root) {
  Command parent =
      root.subcommand("daemon", "Queue jobs, take uploads and serve profiles", "pgoloop daemon start");
  add_start(parent);
  parent.subcommand("stop", "Stop it; unfinished jobs stay queued", "pgoloop daemon stop").on_run(stop);
  parent.subcommand("status", "Say whether it is running; exit 3 if not", "pgoloop daemon status --json")
      .on_run(status);
  add_work(parent);
}

}  // namespace pgoloop::cli
