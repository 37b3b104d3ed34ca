#include "signal_relay.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "pgoloop/support/error.hpp"
#include "proc_files.hpp"

namespace pgoloop::sampler {
namespace {

// How far apart the copies of one signal may arrive, when they are sent process by process.
constexpr auto grace = std::chrono::milliseconds(200);

constexpr std::array ending_signals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
constexpr std::array stopping_signals = {SIGTSTP, SIGTTIN, SIGTTOU};
constexpr std::array other_signals = {SIGCONT, SIGUSR1, SIGUSR2, SIGCHLD};

sigset_t watched_signals() {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : ending_signals) ::sigaddset(&set, signal);
  for (const int signal : stopping_signals) ::sigaddset(&set, signal);
  for (const int signal : other_signals) ::sigaddset(&set, signal);
  return set;
}

bool is_ignored(int signal) {
  struct sigaction action = {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

[[noreturn]] void be_witness(int testimony, pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Signalling pgoloop by name must not reach it.
  ::prctl(PR_SET_NAME, "signal-witness");
  ::dup2(testimony, 0);
  ::closefrom(1);
  const sigset_t watched = watched_signals();
  while (::getppid() == parent) {
    const int signal = ::sigwaitinfo(&watched, nullptr);
    if (signal > 0 && ::write(0, &signal, sizeof signal) < 0 && errno != EAGAIN) break;
  }
  ::_exit(0);
}

}  // namespace

sigset_t block_signals() {
  sigset_t blocked = watched_signals();
  // A trace that cannot be written is an error to report, not a reason to die.
  ::sigaddset(&blocked, SIGPIPE);
  ::sigaddset(&blocked, SIGXFSZ);
  sigset_t before;
  ::sigprocmask(SIG_BLOCK, &blocked, &before);
  return before;
}

SignalRelay::SignalRelay(pid_t command) : command_(command) {
  if (command == 0) return;
  std::array<int, 2> ends = {};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) throw os_error("create", "a pipe");
  testimony_ = Descriptor(ends[0]);
  const Descriptor writer(ends[1]);
  const pid_t parent = ::getpid();
  witness_ = ::fork();
  if (witness_ < 0) throw os_error("start", "a process");
  if (witness_ == 0) be_witness(writer.get(), parent);
}

SignalRelay::~SignalRelay() {
  // Unless it was killed and reaped, and its number is free for others.
  if (witness_ <= 0 || ::waitpid(witness_, nullptr, WNOHANG) != 0) return;
  ::kill(witness_, SIGKILL);
  ::waitpid(witness_, nullptr, 0);
}

void SignalRelay::wait(Clock::time_point until) {
  const Clock::time_point now = Clock::now();
  for (const auto& [signal, time] : received_) until = std::min(until, time + grace);
  if (pending_stop_ != 0) until = std::min(until, now + grace);
  const std::int64_t nanoseconds = std::chrono::nanoseconds(std::max(until, now) - now).count();
  const timespec timeout = {nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  static const sigset_t watched = watched_signals();
  const int signal = ::sigtimedwait(&watched, nullptr, &timeout);
  if (signal > 0 && signal != SIGCHLD) {
    if (signal == SIGCONT) pending_stop_ = 0;
    received_.try_emplace(signal, Clock::now());
    // nohup ignores SIGHUP on purpose. A sampler that stopped would hold each thread at its next tick.
    const bool ends =
        (std::ranges::count(ending_signals, signal) != 0 && (signal != SIGHUP || !is_ignored(signal))) ||
        std::ranges::count(stopping_signals, signal) != 0;
    asked_to_end_ = asked_to_end_ || (ends && command_ == 0);
  }
  if (pending_stop_ != 0) follow_into_stop();
  if (!received_.empty()) relay_due();
}

void SignalRelay::relay_due() {
  for (int seen = 0; ::read(testimony_.get(), &seen, sizeof seen) > 0;) command_received(seen);
  std::erase_if(received_, [this](const auto& entry) {
    const auto [signal, time] = entry;
    if (Clock::now() < time + grace) return false;
    const auto seen = witnessed_.find(signal);
    if (command_ != 0 && (seen == witnessed_.end() || seen->second < time - grace)) ::kill(command_, signal);
    const auto continued = received_.find(SIGCONT);
    if (std::ranges::count(stopping_signals, signal) != 0 &&
        (continued == received_.end() || continued->second < time)) {
      pending_stop_ = signal;
    }
    return true;
  });
}

// A shell waits for pgoloop to stop. That comes last, since a traced program can neither run its
// handler nor stop while its tracer sleeps.
void SignalRelay::follow_into_stop() {
  const std::string status = command_ != 0 ? read_proc(command_, "status") : "";
  const bool stopped = contains(status, "stop)\n") || contains(status, "(stopped)\n");
  // A traced program that merely waits for its tracer looks the same, but announces itself.
  siginfo_t event = {};
  ::waitid(P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT | __WALL);
  if (command_ != 0 && (!stopped || event.si_pid != 0)) return;
  sigset_t one;
  ::sigemptyset(&one);
  ::sigaddset(&one, pending_stop_);
  ::raise(std::exchange(pending_stop_, 0));
  ::pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  ::pthread_sigmask(SIG_BLOCK, &one, nullptr);
}

}  // namespace pgoloop::sampler
