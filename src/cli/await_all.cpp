// perf records for as long as its own child lives, and passes its signals on. So that child is this command.
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::cli {
namespace {

// Gives the command's status once all its offspring have ended too. No signal but SIGKILL ends the wait.
int await_all(const Strings& command) {
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t child = ::fork();
  if (child < 0) throw os_error("start", "a process");
  if (child == 0) {
    for (int signal = 1; signal < NSIG; ++signal) ::signal(signal, SIG_DFL);
    ::sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    become(command);
  }
  int result = 0;
  int status = 0;
  for (pid_t ended = 0; (ended = ::wait(&status)) > 0;) {
    if (ended == child) result = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return result;
}

}  // namespace

void add_await_all(Command& root) {
  const auto words = std::make_shared<Strings>();
  Command command =
      root.subcommand("await-all", "What perf starts for a workload", "pgoloop await-all -- ./server");
  command.hide();
  command.wrapped_command(*words, "The program to run, after '--'");
  command.on_run([words](const Globals&) {
    if (words->empty()) throw bad_input("'await-all' needs a command", "put it after '--'");
    return Outcome{.exit_status = await_all(*words)};
  });
}

}  // namespace pgoloop::cli
