#include "routes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "pgoloop/daemon/follow.hpp"
#include "pgoloop/daemon/order.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/report/jobs.hpp"
#include "pgoloop/stages/uploads.hpp"
#include "pgoloop/workflows/uploads.hpp"

namespace pgoloop::daemon {
namespace {

constexpr std::uint64_t max_order_bytes = 1 << 20;
constexpr std::int64_t max_listed = 1000;

Reply index(Service& service, const Request&) {
  std::vector<Document> routes;
  for (const Route& route : service.routes)
    routes.push_back(
        {{"method", route.method}, {"path", route.path}, {"owner_only", route.access == Access::Owner}});
  return json_reply({{"version", PGOLOOP_VERSION}, {"routes", routes}});
}

Reply health(Service& service, const Request&) {
  const std::vector<store::JobRecord> jobs = unfinished_jobs(service.store());
  const Health health{.version = PGOLOOP_VERSION,
                      .pid = ::getpid(),
                      .jobs_queued = std::ranges::count(jobs, "queued", &store::JobRecord::state),
                      .jobs_running = std::ranges::count(jobs, "running", &store::JobRecord::state),
                      .uploads_pending = count_pending_uploads(service.store()),
                      .max_upload_bytes = *service.spec.config.daemon.max_upload_bytes,
                      .free_bytes = fs::space(service.spec.store).available,
                      .addresses = service.addresses};
  return json_reply(Document::of(health));
}

Reply list_generations(Service& service, const Request& request) {
  std::vector<Document> list;
  for (const GenerationId id : recent_generations(service.store(), request.number("limit", 50, max_listed)))
    list.push_back(report::generation_json(load_generation(service.store(), id), service.spec.store));
  return json_reply({{"generations", list}});
}

store::Generation named_generation(Service& service, const Request& request) {
  return load_generation(service.store(),
                         or_not_found([&] { return resolve_generation(service.store(), request.name); }));
}

Reply show_generation(Service& service, const Request& request) {
  return json_reply(report::generation_json(named_generation(service, request), service.spec.store));
}

Reply download_profile(Service& service, const Request& request) {
  const auto profile = named_generation(service, request).products.profile;
  if (!profile)
    throw HttpError(404,
                    bad_input("that generation has no profile", "GET /v1/generations shows which have one"));
  return {.content_type = "application/octet-stream", .file = service.store().object_path(profile->hash)};
}

Reply list_jobs(Service& service, const Request& request) {
  std::vector<Document> list;
  for (const store::JobRecord& job : recent_jobs(service.store(), request.number("limit", 50, max_listed)))
    list.push_back(report::job_json(job));
  return json_reply({{"jobs", list}});
}

store::JobRecord named_job(Service& service, const Request& request) {
  return or_not_found([&] { return job_named(service.store(), request.name); });
}

Reply show_job(Service& service, const Request& request) {
  const store::JobRecord job = named_job(service, request);
  const std::int64_t after = request.number("after", 0, INT64_MAX);
  Document document = report::job_json(job);
  document.add({{"events", report::events_json(events_after(service.store(), job.id, after))}});
  return json_reply(document);
}

Reply submit_job(Service& service, const Request& request) {
  // Its flags and recipes may mean something else here.
  if (!request.client_version.empty() && request.client_version != PGOLOOP_VERSION) {
    throw HttpError(
        409, bad_input(fmt::format("the daemon is pgoloop " PGOLOOP_VERSION ", but the client is {:.40}",
                                   printable(request.client_version)),
                       "run 'pgoloop daemon stop' and 'pgoloop daemon start'; queued jobs are kept"));
  }
  std::string text;
  request.read_body([&](std::string_view block) { text += block; });
  const Order order = parse_order(text);
  return json_reply(report::job_json(*find_job(service.store(), enqueue(service.store(), order))), 202);
}

Reply cancel_job(Service& service, const Request& request) {
  return json_reply(report::job_json(cancel(service.store(), named_job(service, request).id)));
}

Reply upload_samples(Service& service, const Request& request) {
  const Strings build_ids = request.all("build_id");
  if (build_ids.empty())
    throw bad_input("the upload names no binary", "add ?build_id=HEX for each that was sampled");
  store::Store& store = service.store();
  const FileLock in_use = store.lock(LockMode::Shared);
  const auto binaries = or_not_found([&] { return stages::sampled_binaries(store, build_ids); });
  const TemporaryDirectory scratch(store.scratch_directory());
  const fs::path trace = scratch.path() / "upload";
  const Descriptor file = open_file(trace, O_WRONLY | O_CREAT);
  request.read_body([&](std::string_view block) { write_all(file.get(), block, trace); });
  try {
    const workflows::Receipt receipt = workflows::accept_upload(store, trace, binaries);
    return json_reply(Document::of(receipt), receipt.duplicate ? 200 : 201);
  } catch (const Error& error) {
    throw Error(error.status(), replace_all(error.what(), display_path(trace), "the upload"), error.hint());
  }
}

Reply shut_down(Service& service, const Request&) {
  service.asked_to_stop = true;
  return json_reply({{"pid", ::getpid()}}, 202);
}

}  // namespace

store::Store& Service::store() const {
  thread_local store::Store connection(spec.store, store::IfMissing::Fail);
  return connection;
}

void add_api_routes(Service& service) {
  const auto add = [&](const char* method, const char* path, Access access,
                       Reply (*handle)(Service&, const Request&), std::uint64_t max_body = 0) {
    service.routes.push_back({method, path, access, std::bind_front(handle, std::ref(service)), max_body});
  };
  add("GET", "/v1", Access::Token, index);
  add("GET", "/v1/health", Access::Token, health);
  add("GET", "/v1/generations", Access::Token, list_generations);
  add("GET", "/v1/generations/{generation}", Access::Token, show_generation);
  add("GET", "/v1/profiles/{generation}", Access::Token, download_profile);
  add("GET", "/v1/jobs", Access::Token, list_jobs);
  add("GET", "/v1/jobs/{job}", Access::Token, show_job);
  add("POST", "/v1/samples", Access::Token, upload_samples, *service.spec.config.daemon.max_upload_bytes);
  add("POST", "/v1/jobs", Access::Owner, submit_job, max_order_bytes);
  add("POST", "/v1/jobs/{job}/cancel", Access::Owner, cancel_job);
  add("POST", "/v1/shutdown", Access::Owner, shut_down);
}

}  // namespace pgoloop::daemon
