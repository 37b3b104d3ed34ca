// Stops a traced thread after so much of its CPU time, and only ever in its own code: perf's software clock
// passes over the ticks that find it in the kernel, and sends it a signal for the others. The tracer takes
// that signal away again. A stop from outside, by PTRACE_INTERRUPT, would end many a system call early.
#pragma once

#include <sys/types.h>

#include <string_view>

#include "pacer.hpp"
#include "pgoloop/support/descriptor.hpp"

namespace pgoloop::sampler {

// The C library keeps this one for itself and lets no program block it or wait for it.
constexpr int library_signal = 33;

// The library blocks its signal only for moments, but a raw system call can do so for good.
enum class Blocking { Brief, Lasting };

// One that reaches the thread now, and that would do nothing if the tracer died before taking it away.
// `status` is the thread's file in /proc.
std::optional<int> harmless_signal(std::string_view status, Blocking blocking = Blocking::Brief);

// Whether the signal that a thread has stopped for is a clock's.
bool is_tick(pid_t thread, int signal);

// Why this user gets no such clock; nothing if they do.
std::optional<std::string> user_clock_obstacle();

class UserClock {
 public:
  // Nothing if the kernel refuses, or no signal is harmless.
  static std::optional<UserClock> open(pid_t thread, Blocking blocking);

  // It also ticks again after each further interval.
  void tick_after(Seconds interval) const;
  // False if the thread now blocks its signal, or has another use for it.
  bool still_fits(pid_t thread) const;

 private:
  UserClock(Descriptor event, int signal) : event_(std::move(event)), signal_(signal) {}

  Descriptor event_;
  int signal_;
};

}  // namespace pgoloop::sampler
