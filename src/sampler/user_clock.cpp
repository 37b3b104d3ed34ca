#include "user_clock.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstring>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"
#include "proc_files.hpp"

namespace pgoloop::sampler {
namespace {

constexpr std::uint64_t long_period_nanoseconds = 1'000'000'000;

Descriptor open_event(pid_t thread) {
  perf_event_attr event = {
      .type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_TASK_CLOCK};
  event.sample_period = long_period_nanoseconds;
  event.exclude_kernel = event.exclude_hv = 1;
  return Descriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

// "SigQ: 3/95000". When the queue is full, the kernel sends the deadly SIGIO in place of a real-time signal.
bool has_room_to_queue(std::string_view status) {
  constexpr std::uint64_t margin = 1000;
  const std::size_t slash = status.find('/', status.find("\nSigQ:"));
  if (slash == std::string_view::npos) return false;
  return proc_field(status, "SigQ") + margin <
         std::strtoull(std::string(status.substr(slash + 1, 20)).c_str(), nullptr, 10);
}

// Not the root of a user namespace, as in a rootless container.
bool is_machine_s_root() {
  static const Strings first_range = split(read_head("/proc/self/uid_map", 100), ' ');
  return ::geteuid() == 0 && (first_range.size() < 2 || first_range[1] == "0");
}

}  // namespace

std::optional<int> harmless_signal(std::string_view status, Blocking blocking) {
  const auto is = [status](std::string_view set, int signal) { return signal_is_in(status, set, signal); };
  // The library's handler returns at once unless the library itself sent it.
  const bool is_blocked = blocking == Blocking::Lasting && is("SigBlk", library_signal);
  if (!is_blocked && (is("SigCgt", library_signal) || is("SigIgn", library_signal)) &&
      has_room_to_queue(status))
    return library_signal;
  for (const int ignored_by_default : {SIGURG, SIGWINCH}) {
    if (!is("SigBlk", ignored_by_default) && !is("SigCgt", ignored_by_default)) return ignored_by_default;
  }
  return std::nullopt;
}

bool is_tick(pid_t thread, int signal) {
  siginfo_t cause = {};
  return (signal == library_signal || signal == SIGURG || signal == SIGWINCH) &&
         ::ptrace(PTRACE_GETSIGINFO, thread, nullptr, &cause) == 0 && cause.si_code == POLL_IN;
}

std::optional<std::string> user_clock_obstacle() {
  if (open_event(0)) return std::nullopt;
  return std::string("perf_event_open is refused: ") + std::strerror(errno);
}

std::optional<UserClock> UserClock::open(pid_t thread, Blocking blocking) {
  const std::string status = read_proc(thread, "status");
  const std::optional<int> signal = harmless_signal(status, blocking);
  // The kernel would drop a signal for another user in silence.
  if (!signal || (!is_machine_s_root() && proc_field(status, "Uid") != ::geteuid())) return std::nullopt;
  // Opening the machine's only event patches the kernel, which takes milliseconds.
  static const Descriptor never_the_only_one = open_event(0);
  Descriptor event = open_event(thread);
  const f_owner_ex owner = {F_OWNER_TID, thread};
  if (!event || ::fcntl(event.get(), F_SETOWN_EX, &owner) != 0 ||
      ::fcntl(event.get(), F_SETSIG, *signal) != 0 || ::fcntl(event.get(), F_SETFL, O_ASYNC) != 0)
    return std::nullopt;
  return UserClock(std::move(event), *signal);
}

void UserClock::tick_after(Seconds interval) const {
  std::uint64_t nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(interval).count() + 1;
  ::ioctl(event_.get(), PERF_EVENT_IOC_PERIOD, &nanoseconds);
}

bool UserClock::still_fits(pid_t thread) const {
  const std::string status = read_proc(thread, "status");
  return harmless_signal(status, Blocking::Lasting) == signal_;
}

}  // namespace pgoloop::sampler
