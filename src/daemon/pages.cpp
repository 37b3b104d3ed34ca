// The routes for a browser.
#include "pgoloop/report/comparison.hpp"
#include "pgoloop/workflows/comparison.hpp"
#include "routes.hpp"

namespace pgoloop::daemon {
namespace {

constexpr std::int64_t max_listed = 200;
constexpr const char* html = "text/html; charset=utf-8";

Comparison compare(const Service& service, const Request& request, workflows::Depth depth) {
  const Strings a = request.all("a");
  const Strings b = request.all("b");
  if (a.size() != 1 || b.size() != 1)
    throw bad_input("a comparison needs two generations", "add ?a=previous&b=latest");
  workflows::Comparer comparer({service.spec.project, service.spec.store}, {}, {});
  const auto named = [&](const std::string& name) {
    return or_not_found([&] { return comparer.generation(name); });
  };
  return comparer.differences(named(a.front()), named(b.front()), depth);
}

}  // namespace

void add_page_routes(Service& service) {
  const auto add = [&](const char* path, std::function<Reply(const Request&)> handle) {
    service.routes.push_back({"GET", path, Access::Token, std::move(handle)});
  };
  add("/", [&](const Request&) {
    std::vector<store::Generation> generations;
    for (const GenerationId id : recent_generations(service.store(), max_listed))
      generations.push_back(load_generation(service.store(), id));
    return Reply{200, html, report::history_page(generations, recent_jobs(service.store(), max_listed))};
  });
  add("/compare", [&](const Request& request) {
    return Reply{200, html, report::comparison_page({compare(service, request, workflows::Depth::Page)})};
  });
  add("/v1/comparison", [&](const Request& request) {
    return json_reply(Document::of(compare(service, request, workflows::Depth::Screen)));
  });
}

}  // namespace pgoloop::daemon
