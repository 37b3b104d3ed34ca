#include "keeper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstring>

#include "pgoloop/support/confinement.hpp"

namespace pgoloop {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto time_to_obey_sigterm = std::chrono::seconds(2);
constexpr int channel_descriptor = 3;

[[noreturn]] void become_command(const ProcessSpec& spec, const sigset_t& mask, pid_t group) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::setpgid(0, spec.has_own_group ? 0 : group);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (::signal(signal, SIG_DFL) == SIG_IGN) ::signal(signal, SIG_IGN);
  }
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  ::unsetenv(cache_token_variable);
  for (const auto& [name, value] : spec.environment) {
    value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
  }
  if (!spec.writable.empty() && !confine_writes(spec.writable)) {
    ::dprintf(STDERR_FILENO, "cannot confine %s: %s\n", spec.argv.front().c_str(), std::strerror(errno));
    ::_exit(127);
  }
  if (!spec.directory.empty()) ::setenv("PWD", spec.directory.c_str(), 1);
  if (spec.directory.empty() || ::chdir(spec.directory.c_str()) == 0) become(spec.argv);
  ::dprintf(STDERR_FILENO, "cannot enter %s: %s\n", spec.directory.c_str(), std::strerror(errno));
  ::_exit(127);
}

void signal_offspring(int signal) {
  for (const pid_t process : offspring_of(::getpid())) ::kill(process, signal);
}

class Keeper {
 public:
  Keeper(pid_t command, double linger_seconds) : command_(command), linger_seconds_(linger_seconds) {}

  void watch(int child_signals) {
    std::array<pollfd, 2> sources = {{{child_signals, POLLIN, 0}, {channel_descriptor, POLLIN, 0}}};
    while (reap()) {
      if (end_at_ && Clock::now() >= *end_at_) end_offspring();
      ::poll(sources.data(), sources.size(), end_at_ ? 20 : -1);
      signalfd_siginfo ignored = {};
      while (::read(child_signals, &ignored, sizeof ignored) > 0) continue;
      if (sources[1].revents != 0 && !obey()) sources[1].fd = -1;
    }
    report_.all_gone = true;
    send_report();
  }

 private:
  // False once no child is left.
  bool reap() {
    int status = 0;
    while (const pid_t child = ::waitpid(-1, &status, WNOHANG | __WALL)) {
      if (child < 0) return false;
      if (child != command_) continue;
      command_ = -1;
      report_.wait_status = status;
      send_report();
      if (!end_at_) end_at_ = Clock::now() + std::chrono::milliseconds(std::llround(linger_seconds_ * 1000));
    }
    return true;
  }

  // False once the channel has closed.
  bool obey() {
    std::uint8_t order = order_end_all;
    const bool open = ::read(channel_descriptor, &order, 1) == 1;
    if (order != order_end_all) {
      signal_offspring(order);
    } else if (!asked_to_end_) {
      end_at_ = Clock::now();
    }
    return open;
  }

  void end_offspring() {
    signal_offspring(asked_to_end_ ? SIGKILL : SIGTERM);
    if (asked_to_end_) return;
    asked_to_end_ = true;
    report_.ended_leftovers = command_ < 0;
    end_at_ = Clock::now() + time_to_obey_sigterm;
  }

  void send_report() const { ::send(channel_descriptor, &report_, sizeof report_, MSG_NOSIGNAL); }

  pid_t command_;
  double linger_seconds_;
  KeeperReport report_;
  std::optional<Clock::time_point> end_at_;
  bool asked_to_end_ = false;
};

}  // namespace

std::vector<pid_t> offspring_of(pid_t ancestor) {
  std::multimap<pid_t, pid_t> children;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", ignored)) {
    // "PID (NAME) STATE PARENT ...", where NAME may hold anything.
    const std::string stat = read_head(entry.path() / "stat", 256);
    const std::size_t name_end = stat.rfind(") ");
    if (name_end == std::string::npos || entry.is_symlink(ignored)) continue;
    children.emplace(std::stoi(stat.substr(name_end + 4)), std::stoi(stat));
  }
  std::vector<pid_t> found = {ancestor};
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

void run_keeper(const ProcessSpec& spec, int channel, int log, int conversation) {
  sigset_t all;
  sigset_t inherited;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &inherited);
  ::signal(SIGCHLD, SIG_DFL);
  // Its own name and group keep it alive when pgoloop is killed by either.
  ::prctl(PR_SET_NAME, "child-keeper");
  const pid_t group = ::getpgrp();
  ::setpgid(0, 0);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);

  if (log >= 0) {
    ::dup2(log, STDOUT_FILENO);
    ::dup2(log, STDERR_FILENO);
  }
  if (spec.input == Input::Nothing) ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
  if (conversation >= 0) {
    ::dup2(conversation, STDIN_FILENO);
    ::dup2(conversation, STDOUT_FILENO);
  }
  ::dup2(channel, channel_descriptor);
  ::fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  ::closefrom(channel_descriptor + 1);

  const pid_t command = ::fork();
  if (command == 0) become_command(spec, inherited, group);
  if (command < 0) ::_exit(1);
  Keeper(command, spec.linger_seconds).watch(::signalfd(-1, &all, SFD_NONBLOCK));
  ::_exit(0);
}

}  // namespace pgoloop
