// A thread's system call as its registers show it during a ptrace stop.
#pragma once

#include <sys/syscall.h>

#include "registers.hpp"

namespace pgoloop::sampler::x86 {

struct SystemCall {
  long number = 0;
  std::array<std::uint64_t, 6> arguments = {};
};

// The call that the thread is returning from, if it stopped on its way out of one.
inline std::optional<SystemCall> system_call_of(const ThreadRegisters& t) {
  if (static_cast<long>(t.orig_rax) < 0) return std::nullopt;
  return SystemCall{static_cast<long>(t.orig_rax), {t.rdi, t.rsi, t.rdx, t.r10, t.r8, t.r9}};
}

inline std::int64_t result_of(const ThreadRegisters& registers) {
  return static_cast<std::int64_t>(registers.rax);
}

inline ThreadRegisters with_result(ThreadRegisters registers, std::int64_t result) {
  registers.rax = result;
  return registers;
}

// Sends a thread that is returning from a system call back to make `call` there.
inline ThreadRegisters about_to_make(ThreadRegisters t, const SystemCall& call) {
  constexpr unsigned instruction_length = 2;
  t.rip -= instruction_length;
  t.rax = call.number;
  t.orig_rax = -1;
  t.rdi = call.arguments[0];
  t.rsi = call.arguments[1];
  t.rdx = call.arguments[2];
  t.r10 = call.arguments[3];
  t.r8 = call.arguments[4];
  t.r9 = call.arguments[5];
  return t;
}

}  // namespace pgoloop::sampler::x86
