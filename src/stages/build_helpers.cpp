#include "build_helpers.hpp"

#include <algorithm>

#include "pgoloop/cluster/broker.hpp"

namespace pgoloop::stages {

BuildHelpers::BuildHelpers(const Setup& setup, Workplace& place) : place_(place), nodes_(setup, place) {
  const buildsys::HostSettings& host = setup.host;
  if (!host.cache.remote.url.empty()) {
    relay_.emplace(host.cache.remote,
                   actions::CacheFolder{action_cache(host, setup.project(), place.store.cache_directory())});
    helpers_.cache_address = relay_->address();
  }
  const std::vector<cluster::Machine> machines = nodes_.machines();
  if (machines.empty()) return;
  // Each shim that waits for a node holds a connection, and one to the relay may be open too.
  allow_descriptors(1024 + 4 * cpus_of(machines));
  broker_.emplace(std::bind_front(cluster::run_for_shim, std::ref(*nodes_.pool())));
  helpers_.cluster_address = broker_->address();
  helpers_.cluster_cpus = cpus_of(machines);
  helpers_.node_cpus = std::ranges::min(machines, {}, &cluster::Machine::cpus).cpus;
  helpers_.local_jobs = job_count(host);
}

Strings BuildHelpers::finish() {
  nodes_.mention_losses();
  if (!relay_) return {};
  const auto progress = std::exchange(place_.progress, [] { return "uploading to the cache server"; });
  for (const std::string& note : relay_->finish(place_.tick)) place_.mention(note);
  place_.progress = progress;
  return relay_->traffic();
}

}  // namespace pgoloop::stages
