#include "pgoloop/audit/watch.hpp"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>

#include "observed.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop::audit {
namespace {

pid_t start_traced(const Strings& argv, BuildOutput output) {
  // The child waits on a pipe, since any SIGCONT would let a stopped one go too early.
  std::array<int, 2> ends = {};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw os_error("start", argv.front());
  const Descriptor waiting_end(ends[0]);
  Descriptor releasing_end(ends[1]);
  const pid_t child = ::fork();
  if (child < 0) throw os_error("start", argv.front());
  if (child == 0) {
    releasing_end.close();
    char go = 0;
    if (TEMP_FAILURE_RETRY(::read(waiting_end.get(), &go, 1)) != 1) ::_exit(127);
    if (output == BuildOutput::ToStandardError) ::dup2(STDERR_FILENO, STDOUT_FILENO);
    // On a hit ccache starts no compiler, and there would be nothing to see.
    ::setenv("CCACHE_RECACHE", "1", 1);
    become(argv);
  }
  constexpr long events =
      PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
  if (::ptrace(PTRACE_SEIZE, child, nullptr, events) == 0) {
    write_all(releasing_end.get(), "g", "a pipe");
    return child;
  }
  releasing_end.close();
  ::waitpid(child, nullptr, 0);
  throw failure(
      "cannot watch the build: ptrace is not allowed here",
      "allow it (Docker: --cap-add SYS_PTRACE), or build through 'pgoloop run', whose audit needs none");
}

void resume(pid_t process, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
    ::ptrace(PTRACE_LISTEN, process, nullptr, nullptr);
  } else {
    ::ptrace(PTRACE_CONT, process, nullptr, static_cast<long>(event == 0 ? signal : 0));
  }
}

}  // namespace

ProcessExit watch_build(const Strings& argv, BuildOutput output,
                        const std::function<void(const shim::CommandRecord&)>& on_command) {
  if (!find_program(argv.front()))
    throw bad_input("cannot find the program '" + argv.front() + "'", "check the build command");
  const pid_t build = start_traced(argv, output);
  std::map<pid_t, std::vector<shim::CommandRecord>> running;
  while (true) {
    // WNOWAIT: a process's parent hears of its end only once it is reaped here.
    siginfo_t event = {};
    if (TEMP_FAILURE_RETRY(::waitid(P_ALL, 0, &event, WEXITED | WNOWAIT | __WALL)) != 0)
      throw os_error("watch", argv.front());
    const pid_t process = event.si_pid;
    if (event.si_code == CLD_EXITED && event.si_status == 0) {
      for (shim::CommandRecord& command : running[process]) {
        if (command.kind != shim::CommandKind::Link && fs::is_regular_file(command.output))
          command.output_hash = hash_file(command.output).hex;
        on_command(command);
      }
    }
    int status = 0;
    ::waitpid(process, &status, __WALL);
    if (WIFSTOPPED(status)) {
      if (status >> 16 == PTRACE_EVENT_EXEC) running[process] = commands_of_process(process);
      resume(process, status);
    } else if (process == build) {
      return ProcessExit::from_wait_status(status);
    } else {
      running.erase(process);
    }
  }
}

}  // namespace pgoloop::audit
