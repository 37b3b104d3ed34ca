// Observes commands on the nodes of a cluster, which see the build's tree at the same path.
#pragma once

#include "pgoloop/actions/action.hpp"
#include "pgoloop/support/local_calls.hpp"

namespace pgoloop::actions {

// A back half or a ThinLTO backend that ran on a node.
struct NodeWork {
  std::string node;
  double seconds = 0;
};

// A lost node costs a try. After the last one the work is done here.
constexpr int tries_on_nodes = 3;

// With a cluster, the build starts more commands than this machine has cores. This waits for a place among
// those that run here, and holds it until the file is closed.
Descriptor take_place(const Site& site);

class NodeRun {
 public:
  // `name` is unique among the runs of this call.
  NodeRun(const Command& command, int cpus, const std::string& name, const Site& site);

  // Waits for it. Nothing if its node was lost, or there was none.
  std::optional<Observation> finish();
  const std::string& node() const { return node_; }

 private:
  const Site& site_;
  fs::path report_;
  LocalCall call_;
  std::string node_;
};

// On a node if there is a cluster, in which case `done` gets one more item.
Observation observe_anywhere(const Command& command, const Strings& outputs, const Site& site,
                             std::vector<NodeWork>& done);
// It first waits its turn if there is a cluster.
Observation observe_here(const Command& command, const Site& site);

// The shim's first argument on a node, and what it then does with the others.
constexpr const char* observe_flag = "--pgoloop-observe";
void observe_and_report(const Strings& arguments);

}  // namespace pgoloop::actions
