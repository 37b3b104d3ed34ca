#include "launch.hpp"

#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>

#include "user_clock.hpp"

namespace pgoloop::sampler {
namespace {

// As posix_spawn does. The library's own sigaction refuses this signal.
void ignore_library_signal() {
  const struct {
    void (*handler)(int) = SIG_IGN;
    std::uint64_t flags = 0, restorer = 0, mask = 0;
  } action;
  ::syscall(SYS_rt_sigaction, library_signal, &action, nullptr, sizeof action.mask);
}

}  // namespace

Launch::Launch(const Strings& command, ProgramOutput output, const sigset_t& signal_mask)
    : program_(command.front()) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  std::array<int, 2> ends = {};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw os_error("start", program_);
  channel_ = Descriptor(ends[0]);
  const Descriptor childs_end(ends[1]);
  // With SIGCHLD ignored there would be no exit status to pass on.
  const auto inherited_action = ::signal(SIGCHLD, SIG_DFL);
  pid_ = ::fork();
  if (pid_ < 0) throw os_error("start", program_);
  if (pid_ > 0) return;

  channel_.close();
  char go = 0;
  if (::read(childs_end.get(), &go, 1) != 1) ::_exit(127);
  if (output == ProgramOutput::Stderr) ::dup2(STDERR_FILENO, STDOUT_FILENO);
  ::signal(SIGCHLD, inherited_action);
  ignore_library_signal();
  ::sigprocmask(SIG_SETMASK, &signal_mask, nullptr);
  ::execvp(argv[0], argv.data());
  const int error = errno;
  ::send(childs_end.get(), &error, sizeof error, MSG_NOSIGNAL);
  ::_exit(127);
}

void Launch::release() {
  ::send(channel_.get(), "g", 1, MSG_NOSIGNAL);
}

void Launch::require_started() const {
  int error = 0;
  if (::recv(channel_.get(), &error, sizeof error, MSG_DONTWAIT) != sizeof error) return;
  errno = error;
  throw os_error("run", printable(program_), ExitStatus::BadInput);
}

}  // namespace pgoloop::sampler
