// One Bazel server, alive for as long as this object, and the commands that are sent to it.
#pragma once

#include "pgoloop/support/file_lock.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::buildsys {

struct BazelCall {
  Strings program;  // with its startup options
  fs::path workspace;
  Environment environment;
  Strings flags;
  Strings targets;
  fs::path log;
  Tick tick;
};

class BazelServer {
 public:
  // `turn` keeps other jobs from using, or ending, this server.
  BazelServer(const BazelCall& call, std::optional<FileLock> turn);

  const fs::path& execution_root() const { return execution_root_; }
  void build(const BazelCall& call, const Strings& more_flags) const;
  // As JSON.
  std::string actions(const BazelCall& call) const;
  // What building the targets is to produce.
  Strings wanted_files(const BazelCall& call) const;

 private:
  ProcessSpec command(const BazelCall& call, const std::string& verb, const Strings& arguments) const;
  std::string ask(const BazelCall& call, const std::string& verb, const Strings& arguments) const;

  std::optional<FileLock> turn_;
  TemporaryDirectory scratch_;
  std::optional<Process> first_client_;  // the server is its offspring
  fs::path execution_root_;
};

}  // namespace pgoloop::buildsys
