#include "pgoloop/actions/nodes.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/records.hpp"

namespace pgoloop::actions {
namespace {

std::string call_for(const Command& command, int cpus, const fs::path& report, const Site& site) {
  NodeCall call{.argv = {fs::read_symlink("/proc/self/exe"), observe_flag, site.observer, report},
                .directory = site.directory,
                .environment = environment_with(command.variables),
                .cpus = cpus};
  append(call.argv, command.argv);
  return records::encode(call);
}

}  // namespace

Descriptor take_place(const Site& site) {
  if (!site.helpers.has_cluster()) return {};
  const int places = site.helpers.local_jobs;
  // All are tried without waiting, and then the first of them is waited for.
  for (int tried = 0;; ++tried) {
    const std::string name = std::to_string((::getpid() + tried) % places) + ".place";
    Descriptor place = open_file(site.scratch / name, O_WRONLY | O_CREAT);
    const bool waits = tried == places;
    if (::flock(place.get(), waits ? LOCK_EX : LOCK_EX | LOCK_NB) == 0 || waits) return place;
  }
}

NodeRun::NodeRun(const Command& command, int cpus, const std::string& name, const Site& site)
    : site_(site),
      report_(site.scratch / (site.call_id + "." + name + ".observed")),
      call_(site.helpers.cluster_address, call_for(command, cpus, report_, site)) {}

std::optional<Observation> NodeRun::finish() {
  node_ = call_.answer();
  if (node_.empty()) return std::nullopt;
  Observation run = decode_observation(read_file(report_));
  fs::remove(report_);
  // A node has its own copies of the system's files, which stand for ours.
  for (Access& access : run.accesses) {
    if (access.seen == Seen::Read && access.path.starts_with('/') &&
        !relative_inside(access.path, site_.tree))
      access.version = version_of(access.path).value_or(access.version);
  }
  return run;
}

Observation observe_anywhere(const Command& command, const Strings& outputs, const Site& site,
                             std::vector<NodeWork>& done) {
  for (int tries = 0; site.helpers.has_cluster() && tries < tries_on_nodes; ++tries) {
    NodeRun attempt(command, 1, std::to_string(tries), site);
    if (std::optional<Observation> run = attempt.finish()) {
      done.push_back({attempt.node(), run->seconds});
      return *run;
    }
    // A node that only fell silent may go on writing to the files that it has open.
    for (const std::string& file : outputs) ::unlink(file.c_str());
  }
  return observe_here(command, site);
}

Observation observe_here(const Command& command, const Site& site) {
  const Descriptor place = take_place(site);
  return observe(command, site.observer);
}

void observe_and_report(const Strings& arguments) {
  if (arguments.size() < 3) throw failure("an observer, a file and a command must follow");
  write_file(arguments[1], encode(observe({{arguments.begin() + 2, arguments.end()}}, arguments[0])));
}

}  // namespace pgoloop::actions
