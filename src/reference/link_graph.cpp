#include "pgoloop/reference/link_graph.hpp"

namespace pgoloop::reference {

LinkGraph::LinkGraph(std::vector<shim::CommandRecord> commands, const Listing& objects_of)
    : commands_(std::move(commands)) {
  for (std::size_t position = 0; position < commands_.size(); ++position) {
    const shim::CommandRecord& command = commands_[position];
    if (command.exit_status != 0) continue;
    if (command.is_link()) add_link(position, objects_of(command));
    if (!command.output_hash.empty()) by_hash_[command.output_hash].insert(position);
    if (!command.fingerprint.empty()) by_fingerprint_[command.fingerprint].insert(position);
    last_by_path_[command.output] = position;
  }
}

LinkGraph::LinkGraph(const shim::TreeLayout& tree)
    : LinkGraph(shim::read_attempts(tree.commands()), std::bind_front(shim::objects_of, tree)) {}

void LinkGraph::add_link(std::size_t position, const std::vector<shim::ObjectId>& objects) {
  Link link;
  for (const shim::ObjectId& object : objects) {
    const Commands compiles = compiles_in(object);
    link.compiles.insert(compiles.begin(), compiles.end());
    if (object.file.ends_with(".a"))
      archives_[fs::path(object.file).filename()].insert(compiles.begin(), compiles.end());
    for (const std::size_t maker : makers_of(object)) {
      if (commands_[maker].is_link()) continue;
      link.direct.insert(maker);
      if (commands_[maker].output_hash != object.hash) rewritten_.insert(maker);
    }
  }
  links_[position] = link;
}

Commands LinkGraph::with_path_preferred(const Commands& candidates, const fs::path& file) const {
  const auto last = last_by_path_.find(file);
  return last != last_by_path_.end() && candidates.contains(last->second) ? Commands{last->second}
                                                                          : candidates;
}

Commands LinkGraph::makers_of(const shim::ObjectId& object) const {
  if (by_hash_.contains(object.hash)) return with_path_preferred(by_hash_.at(object.hash), object.file);
  return makers_of(object.file, object.fingerprint);
}

Commands LinkGraph::makers_of(const fs::path& file, const std::string& fingerprint) const {
  if (by_fingerprint_.contains(fingerprint))
    return with_path_preferred(by_fingerprint_.at(fingerprint), file);
  return last_by_path_.contains(file) ? Commands{last_by_path_.at(file)} : Commands();
}

Commands LinkGraph::links_of(const fs::path& file, const std::string& fingerprint) const {
  Commands makers = makers_of(file, fingerprint);
  std::erase_if(makers, [&](std::size_t maker) { return !links_.contains(maker); });
  return makers;
}

Commands LinkGraph::compiles_in(const shim::ObjectId& object) const {
  Commands compiles;
  for (const std::size_t maker : makers_of(object)) {
    const Commands inside = links_.contains(maker) ? links_.at(maker).compiles : Commands{maker};
    compiles.insert(inside.begin(), inside.end());
  }
  return compiles;
}

}  // namespace pgoloop::reference
