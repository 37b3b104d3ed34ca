// All that pgoloop needs of a cluster: some machines for a while, and a way to start a command on each.
#pragma once

#include <memory>

#include "pgoloop/cluster/settings.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::cluster {

struct Machine {
  std::string name;
  int cpus = 1;

  bool operator==(const Machine&) const = default;
};

// It holds its machines for as long as it lives.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual std::vector<Machine> machines() const = 0;
  // A command for this machine that runs `argv` on that one, and passes standard input and output on.
  virtual Strings command_on(const Machine& machine, const Strings& argv) const = 0;
};

// Waits in Slurm's queue, unless this process already runs in an allocation.
std::unique_ptr<Engine> allocate_with_slurm(const ClusterSettings& settings, const Tick& tick);
void require_slurm();
// `cpus` is as in $SLURM_JOB_CPUS_PER_NODE, such as "72(x2),36".
std::vector<Machine> slurm_machines(const Strings& names, const std::string& cpus);

}  // namespace pgoloop::cluster
