#include "time_limits.hpp"

#include <linux/io_uring.h>
#include <sys/socket.h>

#include "proc_files.hpp"

namespace pgoloop::sampler {
namespace {

// Longer ones stand for no limit, and would overflow the clock.
constexpr std::time_t longest_seconds = 1 << 30;

std::optional<TimeLimit> stored_at(pid_t thread, Address address, std::int64_t result) {
  timespec limit = {};
  if (address == 0 || !read_process(thread, address, &limit, sizeof limit) || limit.tv_sec > longest_seconds)
    return std::nullopt;
  return TimeLimit{std::chrono::seconds(limit.tv_sec) + std::chrono::nanoseconds(limit.tv_nsec), result};
}

std::optional<TimeLimit> of_ring(pid_t thread, std::uint64_t flags, Address address) {
  io_uring_getevents_arg wait = {};
  // Later flags change what the address and the time mean.
  if (flags != (IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG) ||
      !read_process(thread, address, &wait, sizeof wait))
    return std::nullopt;
  return stored_at(thread, wait.ts, -ETIME);
}

// Only TCP goes on connecting.
std::int64_t after_slow_connect(pid_t thread, Address address) {
  sa_family_t family = AF_UNSPEC;
  read_process(thread, address, &family, sizeof family);
  return family == AF_UNIX ? -EAGAIN : -EINPROGRESS;
}

std::optional<TimeLimit> of_socket(pid_t thread, std::uint64_t descriptor, int option, std::int64_t result) {
  const Descriptor process(
      static_cast<int>(::syscall(SYS_pidfd_open, proc_field(read_proc(thread, "status"), "Tgid"), 0)));
  const Descriptor socket(static_cast<int>(::syscall(SYS_pidfd_getfd, process.get(), descriptor, 0)));
  timeval limit = {};
  socklen_t size = sizeof limit;
  if (::getsockopt(socket.get(), SOL_SOCKET, option, &limit, &size) != 0 || !timerisset(&limit) ||
      limit.tv_sec > longest_seconds)
    return std::nullopt;
  return TimeLimit{std::chrono::seconds(limit.tv_sec) + std::chrono::microseconds(limit.tv_usec), result};
}

}  // namespace

std::optional<TimeLimit> time_limit_of(pid_t thread, const arch::SystemCall& call) {
  const auto& [first, second, third, fourth, fifth, sixth] = call.arguments;
  switch (call.number) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      if (static_cast<int>(fourth) < 0) return std::nullopt;
      return TimeLimit{std::chrono::milliseconds(static_cast<int>(fourth))};
    case SYS_epoll_pwait2:
      return stored_at(thread, fourth, 0);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
      return stored_at(thread, fifth, 0);
    case SYS_io_uring_enter:
      return of_ring(thread, fourth, fifth);
    case SYS_rt_sigtimedwait:
      return stored_at(thread, third, -EAGAIN);
    case SYS_semtimedop:
      return stored_at(thread, fourth, -EAGAIN);
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
      return of_socket(thread, first, SO_RCVTIMEO, -EAGAIN);
    case SYS_write:
    case SYS_writev:
    case SYS_sendfile:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
      return of_socket(thread, first, SO_SNDTIMEO, -EAGAIN);
    case SYS_connect:
      return of_socket(thread, first, SO_SNDTIMEO, after_slow_connect(thread, second));
    default:
      return std::nullopt;
  }
}

}  // namespace pgoloop::sampler
