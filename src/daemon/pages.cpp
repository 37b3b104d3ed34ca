// The routes for a browser.
#include "pgoloop/site/pages.hpp"

#include "pgoloop/daemon/follow.hpp"
#include "pgoloop/workflows/comparison.hpp"
#include "routes.hpp"

namespace pgoloop::daemon {
namespace {

site::Site site_of(const Service& service) {
  return {{service.spec.project, service.spec.store}, site::Medium::Daemon};
}

std::string word(const Call& call, const std::string& parameter, const std::string& otherwise = "") {
  const Strings given = call.request.all(parameter);
  return given.empty() ? otherwise : given.back();
}

site::Query query_of(const Call& call) {
  return {word(call, "q"), std::max<std::int64_t>(1, call.request.number("page", 1, site::max_page))};
}

store::Generation generation_of(const Call& call) {
  return load_generation(call.store, word(call, "generation", "latest"));
}

Comparison compare(const Call& call, workflows::Depth depth) {
  const Strings a = call.request.all("a");
  const Strings b = call.request.all("b");
  if (a.size() != 1 || b.size() != 1)
    throw bad_input("a comparison needs two generations", "add ?a=previous&b=latest");
  workflows::Comparer comparer({call.service.spec.project, call.service.spec.store}, {}, {});
  const auto [first, second] = or_not_found([&] {
    return comparer.pair_named(a.front(), b.front(),
                               [&](const std::string& name) { return comparer.generation(name); });
  });
  return comparer.differences(first, second, depth);
}

// What a page cannot find is a 404.
void add_page(Service& service, const char* path,
              const std::function<std::string(const site::Site&, const Call&)>& make) {
  add_route(service, "GET", path, Access::Token, [make](const Call& call) {
    return html_reply(or_not_found([&] { return make(site_of(call.service), call); }));
  });
}

}  // namespace

void add_page_routes(Service& service) {
  using site::Site;
  service.error_pages = {.sign_in = site::sign_in_page,
                         .other = std::bind_front(site::error_page, site_of(service))};
  add_page(service, "/", [](const Site& site, const Call& call) {
    return generations_page(site, call.store, query_of(call));
  });
  add_page(service, "/jobs",
           [](const Site& site, const Call& call) { return jobs_page(site, call.store, query_of(call)); });
  add_page(service, "/trends",
           [](const Site& site, const Call& call) { return trends_page(site, call.store); });
  add_page(service, "/samples",
           [](const Site& site, const Call& call) { return samples_page(site, call.store); });
  add_page(service, "/generation", [](const Site& site, const Call& call) {
    return generation_page(site, call.store, generation_of(call));
  });
  add_page(service, "/coverage", [](const Site& site, const Call& call) {
    return coverage_page(site, call.store, generation_of(call));
  });
  add_page(service, "/inlines", [](const Site& site, const Call& call) {
    return inlines_page(site, call.store, generation_of(call), query_of(call));
  });
  add_page(service, "/job", [](const Site& site, const Call& call) {
    return job_page(site, call.store, job_named(call.store, word(call, "job")));
  });
  add_page(service, "/log", [](const Site& site, const Call& call) {
    return log_page(site, call.store, StageId(call.request.number("stage", 0, INT64_MAX)), query_of(call));
  });
  add_page(service, "/source", [](const Site& site, const Call& call) {
    const auto line = static_cast<int>(call.request.number("line", 1, INT32_MAX));
    return source_page(site, call.store, generation_of(call), word(call, "file"), line);
  });
  add_route(service, "GET", "/compare", Access::Token, [](const Call& call) {
    return html_reply(comparison_page(site_of(call.service), {compare(call, workflows::Depth::Page)}));
  });
  add_route(service, "GET", "/v1/comparison", Access::Token, [](const Call& call) {
    return json_reply(Document::of(compare(call, workflows::Depth::Screen)));
  });
}

}  // namespace pgoloop::daemon
