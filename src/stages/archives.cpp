#include "archives.hpp"

#include <algorithm>

#include "pgoloop/buildsys/install.hpp"
#include "pgoloop/reference/differences.hpp"
#include "pgoloop/reference/link_graph.hpp"
#include "pgoloop/stages/deployment.hpp"

namespace pgoloop::stages {

Strings linked_archives(const Builder& builder, const Workplace& place) {
  const buildsys::BuildSite site = site_of(builder.setup, {.stage = place.id}, place);
  if (!builder.system.traits().takes_guide) return {};
  Strings files = reference::read_inventory(site.tree);
  std::erase_if(files, [](const std::string& file) { return !file.ends_with(".a"); });
  Strings names;
  for (const std::string& file : files) names.push_back(fs::path(file).filename());
  if (!names.empty()) names = installed_among(site, builder.system, names);
  if (names.empty()) return {};

  const reference::LinkGraph graph(site.tree);
  reference::Commands linked;
  for (const auto& [position, link] : graph.links())
    linked.insert(link.compiles.begin(), link.compiles.end());
  const auto is_linked = [&](const shim::ObjectId& object) {
    return std::ranges::any_of(graph.compiles_in(object),
                               [&](std::size_t compile) { return linked.contains(compile); });
  };
  std::set<std::string> found;
  for (const std::string& file : files) {
    const std::string name = fs::path(file).filename();
    if (std::ranges::count(names, name) > 0 &&
        std::ranges::any_of(shim::objects_in(site.tree.root / file), is_linked))
      found.insert(name);
  }
  return {found.begin(), found.end()};
}

}  // namespace pgoloop::stages
