#include "pgoloop/report/jobs.hpp"

#include "pgoloop/report/generation.hpp"

namespace pgoloop::report {
namespace {

std::string detail_of(const store::JobRecord& job) {
  if (job.error) return job.error->what();
  return job.state == "running" ? "process " + std::to_string(job.pid.value_or(0)) : "";
}

}  // namespace

Document error_json(const Error& error) {
  return {{"message", error.what()}, {"hint", error.hint()}};
}

Document job_json(const store::JobRecord& job) {
  std::optional<ExitStatus> status;
  if (job.finished_at) status = job.error ? job.error->status() : ExitStatus::Done;
  return {{"job", job.id},
          {"kind", job.kind},
          {"state", job.state},
          {"directory", job.directory},
          {"pid", job.state == "running" ? job.pid : std::nullopt},
          {"generation", job.generation},
          {"exit_status", status},
          {"failure", job.error ? error_json(*job.error) : Document::null()},
          {"created_at", job.created_at},
          {"started_at", job.started_at},
          {"finished_at", job.finished_at}};
}

std::vector<Document> events_json(const std::vector<store::StoredEvent>& events) {
  std::vector<Document> list;
  for (const auto& [id, at, event] : events) {
    list.push_back({{"id", id},
                    {"at", at},
                    {"kind", event.kind},
                    {"stage", event.stage},
                    {"message", event.message},
                    {"seconds", event.seconds}});
  }
  return list;
}

std::vector<Strings> job_rows(const std::vector<store::JobRecord>& jobs) {
  std::vector<Strings> rows = {{"JOB", "STATE", "KIND", "CREATED (UTC)", "GEN", "DETAIL"}};
  for (const store::JobRecord& job : jobs) {
    const std::string message = detail_of(job);
    rows.push_back({std::to_string(number(job.id)), job.state, job.kind, time_text(job.created_at),
                    job.generation ? std::to_string(number(*job.generation)) : "-",
                    message.substr(0, message.find('\n'))});
  }
  return rows;
}

}  // namespace pgoloop::report
