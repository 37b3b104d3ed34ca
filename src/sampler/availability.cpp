#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tracer.hpp"

namespace pgoloop::sampler {
namespace {

std::string refused(std::string_view call) {
  return fmt::format(
      "{} is refused here ({}); check kernel.yama.ptrace_scope, or give the container "
      "--cap-add=SYS_PTRACE",
      call, std::strerror(errno));
}

// Takes each step of a burst.
std::optional<std::string> try_on(pid_t child) {
  if (!seize(child) || ::ptrace(PTRACE_INTERRUPT, child, nullptr, nullptr) != 0) return refused("ptrace");
  TEMP_FAILURE_RETRY(::waitpid(child, nullptr, __WALL));
  const std::optional<arch::ThreadRegisters> registers = arch::read_registers(child);
  if (!registers) return refused("reading registers with ptrace");
  // The child is a copy of this process, so it has this variable too.
  pid_t copy = 0;
  if (!read_process(child, reinterpret_cast<Address>(&child), &copy, sizeof copy))
    return refused("process_vm_readv");
  try {
    Binaries binaries;
    AddressSpace space(binaries);
    LookAhead(1, 1).predict(child, *registers, space);
    if (binaries.all().empty()) return "/proc does not show the memory map of a child process; mount it";
  } catch (const Error& error) {
    return fmt::format("{}; {}", error.what(), error.hint());
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> unavailable_reason() {
  const pid_t child = ::fork();
  if (child < 0) return os_error("start", "a process").what();
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) ::pause();
  }
  // No handler of the caller's may run while the look-ahead does.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  std::optional<std::string> reason = try_on(child);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  ::kill(child, SIGKILL);
  TEMP_FAILURE_RETRY(::waitpid(child, nullptr, __WALL));
  return reason;
}

}  // namespace pgoloop::sampler
