// Passes on to the command a signal that only pgoloop got. A terminal, `kill -PGID` or a supervisor
// signals both, and then a second copy would turn many a graceful shutdown into a hard one. The two
// cases look the same, so an idle child serves as a witness: if it got the signal, so did the command.
#pragma once

#include <csignal>
#include <map>

#include "pacer.hpp"
#include "pgoloop/support/descriptor.hpp"

namespace pgoloop::sampler {

// Blocks the signals that `SignalRelay::wait` takes, and gives the mask as it was.
sigset_t block_signals();

class SignalRelay {
 public:
  // Without a command (0) there is nobody to relay to, and a signal asks the recording to end.
  explicit SignalRelay(pid_t command);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // Sleeps until then, or until a signal arrives, SIGCHLD included.
  void wait(Clock::time_point until);

  void command_received(int signal) { witnessed_[signal] = Clock::now(); }
  void command_exited() { command_ = 0; }
  bool asked_to_end() const { return asked_to_end_; }

 private:
  void relay_due();
  void follow_into_stop();

  pid_t command_;
  pid_t witness_ = 0;
  Descriptor testimony_;
  std::map<int, Clock::time_point> received_;
  std::map<int, Clock::time_point> witnessed_;
  int pending_stop_ = 0;
  bool asked_to_end_ = false;
};

}  // namespace pgoloop::sampler
