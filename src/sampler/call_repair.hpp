// Hides a ptrace stop from the system call that it disturbs. The kernel treats a stop, and under
// ptrace also an ignored signal, like a signal with a handler: epoll_wait fails with EINTR, and a
// long write to a pipe returns early. A program without handlers is not prepared for either.
#pragma once

#include <deque>

#include "arch.hpp"

namespace pgoloop::sampler {

class CallRepair {
 public:
  // At a stop for the timer, or for `signal`. `registers` are the thread's.
  void repair(pid_t thread, const arch::ThreadRegisters& registers, int signal);

  // Then the thread is doing the rest of a transfer, and must be resumed with PTRACE_SYSCALL.
  bool is_active() const { return !rest_.empty(); }
  void on_system_call_stop(pid_t thread);
  // At any other stop: the original call returns what has been transferred so far.
  void conclude(pid_t thread);

 private:
  void start_next(pid_t thread);

  arch::ThreadRegisters original_ = {};
  std::deque<arch::SystemCall> rest_;
  std::int64_t transferred_ = 0;
  bool entered_ = false;
};

// The thread stopped in a system call that it will make again.
bool will_restart(const arch::ThreadRegisters& registers);

}  // namespace pgoloop::sampler
