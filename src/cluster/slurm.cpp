#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include "lines.hpp"
#include "pgoloop/cluster/engine.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop::cluster {
namespace {

// salloc frees the allocation when this ends, which it does with its standard input, and so with pgoloop.
constexpr const char* holder =
    R"(echo "pgoloop $SLURM_JOB_ID $SLURM_JOB_NODELIST $SLURM_JOB_CPUS_PER_NODE"; exec cat)";

struct Allocation {
  std::string job;
  std::string node_list;
  std::string cpus;
};

class Slurm : public Engine {
 public:
  Slurm(const ClusterSettings& settings, const Tick& tick) {
    const Allocation inherited{environment_value("SLURM_JOB_ID"), environment_value("SLURM_JOB_NODELIST"),
                               environment_value("SLURM_JOB_CPUS_PER_NODE")};
    const Allocation allocation = inherited.job.empty() ? allocate(settings, tick) : inherited;
    job_ = allocation.job;
    const Captured names = capture({"scontrol", "show", "hostnames", allocation.node_list});
    if (!names.exit.ok())
      throw failure("scontrol cannot list the nodes\n" + names.output, "check it with 'sinfo'");
    machines_ = slurm_machines(split(names.output, '\n'), allocation.cpus);
  }

  ~Slurm() override {
    if (!salloc_) return;
    ::shutdown(salloc_->conversation(), SHUT_WR);
    pollfd ended = {salloc_->news(), POLLIN, 0};
    ::poll(&ended, 1, 5000);
  }

  std::vector<Machine> machines() const override { return machines_; }

  Strings command_on(const Machine& machine, const Strings& argv) const override {
    Strings command = {"srun",      "--jobid=" + job_, "--nodelist=" + machine.name,
                       "--nodes=1", "--ntasks=1",      fmt::format("--cpus-per-task={}", machine.cpus),
                       "--overlap", "--export=ALL",    "--quiet"};
    append(command, argv);
    return command;
  }

 private:
  Allocation allocate(const ClusterSettings& settings, const Tick& tick) {
    // Without --no-kill, the failure of one node would end the whole job.
    Strings argv = {"salloc",
                    "--job-name=pgoloop",
                    "--no-kill",
                    "--ntasks-per-node=1",
                    fmt::format("--nodes={}", settings.nodes),
                    settings.cpus ? fmt::format("--cpus-per-task={}", *settings.cpus) : "--exclusive"};
    append(argv, settings.options);
    append(argv, shell_command(holder));
    const fs::path log = folder_.path() / "salloc.log";
    salloc_.emplace(ProcessSpec{.argv = argv, .log = log, .converses = true, .has_own_group = true});
    for (LineReader reader;; tick()) {
      throw_if_interrupted();
      pollfd printed = {salloc_->conversation(), POLLIN, 0};
      if (::poll(&printed, 1, 100) <= 0) continue;
      const std::optional<Strings> lines = reader.read(printed.fd);
      if (!lines) {
        throw failure("Slurm gave no allocation\n" + log_excerpt(log),
                      "check nodes, cpus and options under [cluster] against what 'sinfo' shows");
      }
      for (const std::string& line : *lines) {
        const Strings words = split(line, ' ');
        if (words.size() == 4 && words[0] == "pgoloop") return {words[1], words[2], words[3]};
      }
    }
  }

  TemporaryDirectory folder_;
  std::optional<Process> salloc_;
  std::string job_;
  std::vector<Machine> machines_;
};

}  // namespace

std::vector<Machine> slurm_machines(const Strings& names, const std::string& cpus) {
  std::vector<Machine> machines;
  for (const std::string& group : split(cpus, ',')) {
    const std::size_t times = group.find("(x");
    const auto each = static_cast<int>(std::strtol(group.c_str(), nullptr, 10));
    long left = times == std::string::npos ? 1 : std::strtol(group.c_str() + times + 2, nullptr, 10);
    for (; left > 0 && each > 0 && machines.size() < names.size(); --left)
      machines.push_back({names[machines.size()], each});
  }
  if (machines.empty() || machines.size() != names.size()) {
    throw failure(
        fmt::format("Slurm lists '{}' as the CPUs of {}", printable(cpus), counted(names.size(), "node")),
        "unset $SLURM_JOB_ID if this does not run in that job");
  }
  return machines;
}

void require_slurm() {
  for (const char* program : {"salloc", "srun", "scontrol"}) {
    if (find_program(program)) continue;
    throw bad_input(
        fmt::format("the engine under [cluster] is slurm, but {} is not on PATH", program),
        "install Slurm's client (Debian: apt-get install slurm-client), or add --set cluster.engine=local");
  }
}

std::unique_ptr<Engine> allocate_with_slurm(const ClusterSettings& settings, const Tick& tick) {
  return std::make_unique<Slurm>(settings, tick);
}

}  // namespace pgoloop::cluster
