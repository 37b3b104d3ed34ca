#pragma once

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "arch.hpp"

namespace pgoloop::sampler {

// A traced child for the processor's own answer. It starts in a stop.
class StoppedChild {
 public:
  explicit StoppedChild(const std::function<void()>& body) : pid_(::fork()) {
    if (pid_ == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      ::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
      body();
      ::_exit(127);
    }
    wait();
  }
  StoppedChild(const StoppedChild&) = delete;
  StoppedChild& operator=(const StoppedChild&) = delete;
  ~StoppedChild() {
    ::kill(pid_, SIGKILL);
    wait();
  }

  pid_t pid() const { return pid_; }
  arch::ThreadRegisters registers() const { return arch::read_registers(pid_).value(); }

  // Each gives the signal of the next stop.
  int step() const { return resume(PTRACE_SINGLESTEP); }
  int run() const { return resume(PTRACE_CONT); }
  int run_for(useconds_t microseconds) const {
    ::ptrace(PTRACE_CONT, pid_, nullptr, nullptr);
    ::usleep(microseconds);
    ::kill(pid_, SIGSTOP);
    return wait();
  }

 private:
  int resume(__ptrace_request request) const {
    ::ptrace(request, pid_, nullptr, nullptr);
    return wait();
  }

  int wait() const {
    int status = 0;
    ::waitpid(pid_, &status, 0);
    return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
  }

  pid_t pid_;
};

// Stepping is several times faster when both sides share a processor.
inline void stay_on_this_processor() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(::sched_getcpu(), &one);
  ::sched_setaffinity(0, sizeof one, &one);
}

}  // namespace pgoloop::sampler
