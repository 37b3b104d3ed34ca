// Hides from a system call what only happens to a traced program. The kernel treats an interrupt, and under
// ptrace also an ignored signal, like a signal with a handler: epoll_wait fails with EINTR, and a
// long write to a pipe returns early. A program without handlers is not prepared for either.
#pragma once

#include <functional>

#include "time_limits.hpp"
#include "transfers.hpp"

namespace pgoloop::sampler {

class CallRepair {
 public:
  // At a stop for the timer, or for `signal`. `registers` are the thread's. `began` tells when its call did.
  void repair(pid_t thread, const arch::ThreadRegisters& registers, int signal,
              const std::function<Clock::time_point()>& began);

  // Then the thread must be resumed with PTRACE_SYSCALL.
  bool is_active() const { return is_transferring() || wait_; }
  bool is_transferring() const { return !rest_.empty(); }
  void on_system_call_stop(pid_t thread);
  // At any other stop: the original call returns what has been transferred so far.
  void conclude(pid_t thread);

  // Ends a restarted wait whose time is up. Gives the time to ask again.
  Clock::time_point keep_deadline(pid_t thread, Clock::time_point now);

 private:
  struct Wait {
    enum class State { Restarting, Waiting, Ending, Interrupted };

    Clock::time_point deadline;
    std::int64_t result = 0;
    State state = State::Restarting;
  };

  void follow_wait(pid_t thread);
  void start_next(pid_t thread);
  bool has_stalled(const arch::SystemCall& call, std::int64_t result) const;
  bool would_stall_again(int signal) const;

  arch::ThreadRegisters original_ = {};
  std::deque<TransferPart> rest_;
  std::int64_t transferred_ = 0;
  std::int64_t last_part_ = 0;  // its result
  Clock::time_point stall_deadline_;
  bool entered_ = false;
  std::optional<Wait> wait_;
};

// The thread stopped in a system call that it will make again.
bool will_restart(const arch::ThreadRegisters& registers);

}  // namespace pgoloop::sampler
