#pragma once

#include <csignal>

#include "pgoloop/sampler/record.hpp"

namespace pgoloop::sampler {

// A child that waits before its exec, so that it can be traced from its first instruction. It is
// not run under a keeper, as other commands are, because it must outlive pgoloop.
class Launch {
 public:
  Launch(const Strings& command, ProgramOutput output, const sigset_t& signal_mask);

  pid_t pid() const { return pid_; }
  // Without this, the child exits with the Launch and the command never runs.
  void release();
  // After the child has exited: throws if it could not run the command.
  void require_started() const;

 private:
  std::string program_;
  pid_t pid_ = 0;
  Descriptor channel_;
};

}  // namespace pgoloop::sampler
