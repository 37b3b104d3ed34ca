// The counts of a running server at one moment, so that they can be put back after its warm-up.
//
// A process has its counts in memory until it exits, and those that have exited have them in raw files. The
// memory is written from outside, through /proc: a signal might be blocked, and a thread of ours would change
// what a program with one thread does.
#pragma once

#include <map>

#include "pgoloop/collect/workload.hpp"

namespace pgoloop::collect {

class CountSnapshot {
 public:
  // `folders` are those that have the server's raw files.
  CountSnapshot(const ProcessIds& server, std::vector<fs::path> folders);

  // A process that has started since is set to zero.
  void restore(const ProcessIds& server) const;

 private:
  std::vector<fs::path> raw_files() const;

  std::vector<fs::path> folders_;
  // By process and address.
  std::map<std::pair<pid_t, std::uint64_t>, std::string> memory_;
  std::map<fs::path, std::string> files_;
};

}  // namespace pgoloop::collect
