// The routes for a browser.
#include "pgoloop/report/comparison.hpp"
#include "pgoloop/workflows/comparison.hpp"
#include "routes.hpp"

namespace pgoloop::daemon {
namespace {

constexpr std::int64_t max_listed = 200;
constexpr const char* html = "text/html; charset=utf-8";

Comparison compare(const Call& call, workflows::Depth depth) {
  const Strings a = call.request.all("a");
  const Strings b = call.request.all("b");
  if (a.size() != 1 || b.size() != 1)
    throw bad_input("a comparison needs two generations", "add ?a=previous&b=latest");
  workflows::Comparer comparer({call.service.spec.project, call.service.spec.store}, {}, {});
  const auto named = [&](const std::string& name) {
    return or_not_found([&] { return comparer.generation(name); });
  };
  return comparer.differences(named(a.front()), named(b.front()), depth);
}

Reply show_history(const Call& call) {
  std::vector<store::Generation> generations;
  for (const GenerationId id : recent_generations(call.store, max_listed))
    generations.push_back(load_generation(call.store, id));
  return {200, html, report::history_page(generations, recent_jobs(call.store, max_listed))};
}

Reply show_comparison(const Call& call) {
  return {200, html, report::comparison_page({compare(call, workflows::Depth::Page)})};
}

Reply give_comparison(const Call& call) {
  return json_reply(Document::of(compare(call, workflows::Depth::Screen)));
}

}  // namespace

void add_page_routes(Service& service) {
  add_route(service, "GET", "/", Access::Token, show_history);
  add_route(service, "GET", "/compare", Access::Token, show_comparison);
  add_route(service, "GET", "/v1/comparison", Access::Token, give_comparison);
}

}  // namespace pgoloop::daemon
