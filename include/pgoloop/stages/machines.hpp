// How stages reach other machines: a cache server, and the nodes of a cluster.
#pragma once

#include "pgoloop/cluster/pool.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// Refuses settings that cannot work.
void check_machines(const buildsys::HostSettings& host);

// The cluster, for as long as one stage uses it. The first use allocates it, for the rest of this process.
class Nodes {
 public:
  Nodes(const Setup& setup, Workplace& place);
  Nodes(const Nodes&) = delete;
  Nodes& operator=(const Nodes&) = delete;

  // Null if there is no cluster.
  cluster::Pool* pool() const { return pool_; }
  std::vector<cluster::Machine> machines() const;
  // Tells the user of the nodes that were left out since the last call.
  void mention_losses() const;

 private:
  Workplace& place_;
  cluster::Pool* pool_ = nullptr;
};

// On a node: what keeps it from working for the pgoloop that wrote `expectations`, as in "has another clang".
std::optional<std::string> obstacle_on_node(const std::string& expectations);

}  // namespace pgoloop::stages
