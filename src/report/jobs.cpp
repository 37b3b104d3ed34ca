#include "pgoloop/report/jobs.hpp"

#include "pgoloop/report/generation.hpp"

namespace pgoloop::report {

Json job_json(const store::JobRecord& job) {
  const int status = job.error ? static_cast<int>(job.error->status()) : 0;
  return {{"job", number(job.id)},
          {"kind", job.kind},
          {"state", job.state},
          {"directory", job.directory},
          {"pid", job.state == "running" ? or_null(job.pid) : Json()},
          {"generation", or_null(job.generation)},
          {"exit_status", job.finished_at ? Json(status) : Json()},
          {"failure", job.error ? Json{{"message", job.error->what()}, {"hint", job.error->hint()}} : Json()},
          {"created_at", job.created_at},
          {"started_at", or_null(job.started_at)},
          {"finished_at", or_null(job.finished_at)}};
}

Json events_json(const std::vector<store::StoredEvent>& events) {
  Json list = Json::array();
  for (const auto& [id, at, event] : events) {
    list.push_back({{"id", id},
                    {"at", at},
                    {"kind", store::event_names.at(static_cast<std::size_t>(event.kind))},
                    {"stage", event.stage},
                    {"message", event.message},
                    {"seconds", event.seconds}});
  }
  return list;
}

std::vector<Strings> job_rows(const std::vector<store::JobRecord>& jobs) {
  std::vector<Strings> rows = {{"JOB", "STATE", "KIND", "CREATED (UTC)", "GEN", "DETAIL"}};
  for (const store::JobRecord& job : jobs) {
    const std::string message = job.error                ? job.error->what()
                                : job.state == "running" ? "process " + std::to_string(job.pid.value_or(0))
                                                         : "";
    rows.push_back({std::to_string(number(job.id)), job.state, job.kind, time_text(job.created_at),
                    job.generation ? std::to_string(number(*job.generation)) : "-",
                    message.substr(0, message.find('\n'))});
  }
  return rows;
}

}  // namespace pgoloop::report
