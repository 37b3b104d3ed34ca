#include "routes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "pgoloop/daemon/follow.hpp"
#include "pgoloop/daemon/order.hpp"
#include "pgoloop/profile/trace.hpp"
#include "pgoloop/report/generation.hpp"
#include "pgoloop/report/jobs.hpp"
#include "pgoloop/stages/uploads.hpp"
#include "pgoloop/workflows/uploads.hpp"

namespace pgoloop::daemon {
namespace {

constexpr std::uint64_t max_order_bytes = 1 << 20;
constexpr std::int64_t max_listed = 1000;

Reply index(const Call& call) {
  std::vector<Document> routes;
  for (const Route& route : call.service.routes)
    routes.push_back(
        {{"method", route.method}, {"path", route.path}, {"owner_only", route.access == Access::Owner}});
  return json_reply({{"version", PGOLOOP_VERSION}, {"routes", routes}});
}

Reply health(const Call& call) {
  const std::vector<store::JobRecord> jobs = unfinished_jobs(call.store);
  const Health health{.version = PGOLOOP_VERSION,
                      .pid = ::getpid(),
                      .jobs_queued = std::ranges::count(jobs, "queued", &store::JobRecord::state),
                      .jobs_running = std::ranges::count(jobs, "running", &store::JobRecord::state),
                      .uploads_pending = count_pending_uploads(call.store),
                      .max_upload_bytes = *call.service.spec.config.daemon.max_upload_bytes,
                      .free_bytes = fs::space(call.service.spec.store).available,
                      .addresses = call.service.addresses};
  return json_reply(Document::of(health));
}

Reply list_generations(const Call& call) {
  std::vector<Document> list;
  for (const GenerationId id : recent_generations(call.store, call.request.number("limit", 50, max_listed)))
    list.push_back(report::generation_json(load_generation(call.store, id), call.service.spec.store));
  return json_reply({{"generations", list}});
}

store::Generation named_generation(const Call& call) {
  return load_generation(call.store,
                         or_not_found([&] { return resolve_generation(call.store, call.request.name); }));
}

Reply show_generation(const Call& call) {
  return json_reply(report::generation_json(named_generation(call), call.service.spec.store));
}

Reply download_profile(const Call& call) {
  const auto profile = named_generation(call).products.profile;
  if (!profile)
    throw HttpError(404,
                    bad_input("that generation has no profile", "GET /v1/generations shows which have one"));
  return {.content_type = "application/octet-stream", .file = call.store.checked_object(profile->hash)};
}

Reply list_jobs(const Call& call) {
  std::vector<Document> list;
  for (const store::JobRecord& job : recent_jobs(call.store, call.request.number("limit", 50, max_listed)))
    list.push_back(report::job_json(job));
  return json_reply({{"jobs", list}});
}

store::JobRecord named_job(const Call& call) {
  return or_not_found([&] { return job_named(call.store, call.request.name); });
}

Reply show_job(const Call& call) {
  const store::JobRecord job = named_job(call);
  const std::int64_t after = call.request.number("after", 0, INT64_MAX);
  Document document = report::job_json(job);
  document.add({{"events", report::events_json(events_after(call.store, job.id, after))}});
  return json_reply(document);
}

Reply submit_job(const Call& call) {
  // Its flags and recipes may mean something else here.
  if (!call.request.client_version.empty() && call.request.client_version != PGOLOOP_VERSION) {
    throw HttpError(
        409, bad_input(fmt::format("the daemon is pgoloop " PGOLOOP_VERSION ", but the client is {:.40}",
                                   printable(call.request.client_version)),
                       "run 'pgoloop daemon stop' and 'pgoloop daemon start'; queued jobs are kept"));
  }
  std::string text;
  call.request.read_body([&](std::string_view block) { text += block; });
  const Order order = parse_order(text);
  return json_reply(report::job_json(*find_job(call.store, enqueue(call.store, order))), 202);
}

Reply cancel_job(const Call& call) {
  return json_reply(report::job_json(cancel(call.store, named_job(call).id)));
}

// Reading costs by the text's length, so a small upload may not stand for a vast one.
Hash content_of(const fs::path& trace, const config::DaemonSettings& settings) {
  constexpr std::uint64_t always_allowed_bytes = 32 << 20;
  constexpr std::uint64_t max_ratio = 1000;
  const std::uint64_t by_ratio = always_allowed_bytes + max_ratio * fs::file_size(trace);
  const std::uint64_t limit = std::min(by_ratio, *settings.max_unpacked_bytes);
  if (const auto content = profile::hash_of_text(trace, limit)) return *content;
  throw HttpError(
      413, bad_input("the upload is over " + format_bytes(limit) + " once it is decompressed",
                     limit == by_ratio
                         ? "real samples do not shrink a thousand times; if these do, send them uncompressed"
                         : "record for less long at a time, or raise max_unpacked under [daemon]"));
}

Reply upload_samples(const Call& call) {
  const Strings build_ids = call.request.all("build_id");
  if (build_ids.empty())
    throw bad_input("the upload names no binary", "add ?build_id=HEX for each that was sampled");
  store::Store& store = call.store;
  const FileLock in_use = store.lock(LockMode::Shared);
  const auto binaries = or_not_found([&] { return stages::sampled_binaries(store, build_ids); });
  const TemporaryDirectory scratch(store.scratch_directory());
  const fs::path trace = scratch.path() / "upload";
  const Descriptor file = open_file(trace, O_WRONLY | O_CREAT);
  call.request.read_body([&](std::string_view block) { write_all(file.get(), block, trace); });
  try {
    const workflows::Receipt receipt =
        workflows::accept_upload(store, trace, content_of(trace, call.service.spec.config.daemon), binaries);
    return json_reply(Document::of(receipt), receipt.duplicate ? 200 : 201);
  } catch (const HttpError&) {
    throw;
  } catch (const Error& error) {
    throw Error(error.status(), replace_all(error.what(), display_path(trace), "the upload"), error.hint());
  }
}

Reply shut_down(const Call& call) {
  call.service.asked_to_stop = true;
  return json_reply({{"pid", ::getpid()}}, 202);
}

}  // namespace

void add_route(Service& service, const char* method, const char* path, Access access,
               const std::function<Reply(const Call&)>& handle, std::uint64_t max_body_bytes) {
  StorePool& pool = max_body_bytes > 0 && access == Access::Token ? service.for_bodies : service.for_the_rest;
  const auto answer = [&service, &pool, handle](const Request& request) {
    Reply reply;
    pool.lend([&](store::Store& store) { reply = handle({service, store, request}); });
    return reply;
  };
  service.routes.push_back({method, path, access, answer, max_body_bytes});
}

void add_api_routes(Service& service) {
  add_route(service, "GET", "/v1", Access::Token, index);
  add_route(service, "GET", "/v1/health", Access::Token, health);
  add_route(service, "GET", "/v1/generations", Access::Token, list_generations);
  add_route(service, "GET", "/v1/generations/{generation}", Access::Token, show_generation);
  add_route(service, "GET", "/v1/profiles/{generation}", Access::Token, download_profile);
  add_route(service, "GET", "/v1/jobs", Access::Token, list_jobs);
  add_route(service, "GET", "/v1/jobs/{job}", Access::Token, show_job);
  add_route(service, "POST", "/v1/samples", Access::Token, upload_samples,
            *service.spec.config.daemon.max_upload_bytes);
  add_route(service, "POST", "/v1/jobs", Access::Owner, submit_job, max_order_bytes);
  add_route(service, "POST", "/v1/jobs/{job}/cancel", Access::Owner, cancel_job);
  add_route(service, "POST", "/v1/shutdown", Access::Owner, shut_down);
}

}  // namespace pgoloop::daemon
