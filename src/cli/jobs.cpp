// jobs, wait and cancel.
#include "pgoloop/report/jobs.hpp"

#include <fmt/core.h>

#include "hand_over.hpp"
#include "pgoloop/cli/commands.hpp"
#include "pgoloop/daemon/follow.hpp"

namespace pgoloop::cli {
namespace {

void add_job_list(Command& root) {
  const auto limit = std::make_shared<int>(50);
  Command command = root.subcommand("jobs", "List jobs, newest first", "pgoloop jobs --limit 5");
  command.option("-n,--limit", "N", *limit, "At most this many (default: 50)");
  command.on_run([limit](const Globals& globals) {
    if (*limit < 1) throw bad_input("--limit must be at least 1", "leave it out for 50");
    std::vector<store::JobRecord> jobs;
    if (store::Store::exists(globals.store))
      jobs = recent_jobs(store::Store(globals.store, store::Purpose::Read), *limit);
    std::vector<Document> documents;
    for (const store::JobRecord& job : jobs) documents.push_back(report::job_json(job));
    return Outcome{{{"jobs", documents}},
                   jobs.empty() ? "No jobs yet.\n" : format_table(report::job_rows(jobs))};
  });
}

}  // namespace

void add_jobs(Command& root) {
  add_job_list(root);
  const auto name = std::make_shared<std::string>();

  Command wait = root.subcommand("wait", "Follow a job, and end as its command would", "pgoloop wait 7");
  wait.required("JOB", *name, "Its number");
  wait.on_run([name](const Globals& globals) {
    store::Store store(globals.store, store::Purpose::Read);
    return outcome_of_job(store, daemon::job_named(store, *name).id, globals);
  });

  Command cancel = root.subcommand("cancel", "End a job, with all its processes", "pgoloop cancel 7");
  cancel.required("JOB", *name, "Its number");
  cancel.on_run([name](const Globals& globals) {
    store::Store store(globals.store, store::Purpose::Change);
    const store::JobRecord job = daemon::cancel(store, daemon::job_named(store, *name).id);
    return Outcome{report::job_json(job),
                   job.state == "cancelled"
                       ? fmt::format("Cancelled job {}.\n", *name)
                       : fmt::format("Job {} had already ended: {}.\n", *name, job.state)};
  });
}

}  // namespace pgoloop::cli
