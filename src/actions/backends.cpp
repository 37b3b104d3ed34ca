#include "pgoloop/actions/backends.hpp"

#include <algorithm>
#include <list>

#include "kept_backends.hpp"

namespace pgoloop::actions {
namespace {

bool is_backend_event(const Access& access) {
  return access.seen == Seen::BackendHit || access.seen == Seen::BackendMiss;
}

// The same link on a node, for the sake of the backends that it claims. All that it writes goes into
// `folder`.
class NodeLink {
 public:
  NodeLink(const Command& command, const Backends& backends, const fs::path& folder, int cpus,
           const Site& site)
      : backends_(moved_to(folder, backends)),
        run_(redirected(command, cpus), cpus, folder.filename(), site),
        kept_(backends_, *site.cache) {}

  // False if its node was lost.
  bool finish(std::vector<NodeWork>& done) {
    const std::optional<Observation> run = run_.finish();
    if (!run) return false;
    for (const double seconds : kept_.keep_new(*run)) done.push_back({run_.node(), seconds});
    return true;
  }

 private:
  static Backends moved_to(const fs::path& folder, Backends backends) {
    fs::create_directories(folder);
    backends.folder = folder;
    if (!backends.remarks.empty()) backends.remarks = folder / "remarks";
    return backends;
  }

  Command redirected(Command command, int cpus) const {
    append(command.argv, {"-o", backends_.folder / "output"});
    Strings for_lld = {"--thinlto-cache-dir=" + backends_.folder.string(),
                       "--thinlto-jobs=" + std::to_string(cpus),
                       "--dependency-file=" + (backends_.folder / "output.d").string()};
    if (!backends_.remarks.empty()) append(for_lld, {"--opt-remarks-filename", backends_.remarks});
    for (const std::string& word : for_lld) append(command.argv, {"-Xlinker", word});
    return command;
  }

  Backends backends_;
  NodeRun run_;
  KeptBackends kept_;
};

// It is lld itself that runs them there, so they get every option and profile that they would get here.
std::vector<NodeWork> run_backends_on_nodes(Command command, const Backends& backends, int missing,
                                            const Site& site) {
  std::vector<NodeWork> done;
  bool is_whole = false;
  for (int tries = 0; tries < tries_on_nodes && !is_whole; ++tries) {
    const fs::path claims = backends.folder / ("claims" + std::to_string(tries));
    fs::create_directories(claims);
    command.variables[claims_variable] = claims;
    std::list<NodeLink> links;
    const int node_cpus = site.helpers.node_cpus;
    for (int cpus = std::min(missing, site.helpers.cluster_cpus); cpus > 0; cpus -= node_cpus) {
      const std::string name = std::to_string(tries) + "-" + std::to_string(links.size());
      links.emplace_back(command, backends, backends.folder / name, std::min(cpus, node_cpus), site);
    }
    is_whole = true;
    for (NodeLink& link : links) is_whole = link.finish(done) && is_whole;
  }
  return done;
}

LinkObservation link_from_cache(Command command, const Backends& backends, const Site& site) {
  const KeptBackends kept(backends, *site.cache);
  LinkObservation result;
  // The second try lacks only the backends that were no good. The third rests on none.
  for (int tries_left = 3; tries_left > 0; --tries_left) {
    if (tries_left == 1) command.variables[backends_variable] = backends.folder / "nothing";
    result = {observe_here(command, site)};
    kept.keep_new(result.run);
    if (kept.take_hits(result)) break;
    kept.remove_files(result.run);
  }
  return result;
}

// Only lld can tell which backends a link needs, so it first runs with no right to claim any.
LinkObservation link_with_other_machines(const Command& command, const Backends& backends, const Site& site) {
  const KeptBackends kept(backends, *site.cache);
  Command survey = command;
  survey.variables[claims_variable] = backends.folder / "nothing";
  LinkObservation result = {observe_here(survey, site)};
  const bool lacks_nothing =
      std::ranges::count(result.run.accesses, Seen::BackendSkipped, &Access::seen) == 0;
  if (lacks_nothing && kept.take_hits(result)) return result;

  const auto missing = static_cast<int>(kept.fetch_what_is_missing(result.run).size());
  kept.remove_files(result.run);
  std::vector<NodeWork> on_nodes;
  if (missing > 0 && site.helpers.has_cluster())
    on_nodes = run_backends_on_nodes(command, backends, missing, site);
  result = link_from_cache(command, backends, site);
  result.backends_reused -= std::min(result.backends_reused, on_nodes.size());
  result.on_nodes = std::move(on_nodes);
  return result;
}

}  // namespace

LinkObservation observe_link(Command command, const Backends& backends, const Site& site) {
  command.variables[backends_variable] = site.cache->folder().backends_of(backends.group);
  const bool is_alone = !site.cache->has_remote() && !site.helpers.has_cluster();
  LinkObservation result =
      is_alone ? link_from_cache(command, backends, site) : link_with_other_machines(command, backends, site);
  remove_tree(backends.folder);
  std::erase_if(result.run.accesses, is_backend_event);
  return result;
}

}  // namespace pgoloop::actions
