#include "call_repair.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include <climits>

#include "proc_files.hpp"

namespace pgoloop::sampler {
namespace {

// The kernel's own codes. With ERESTARTNOHAND it makes the call again unless a handler runs.
constexpr std::int64_t restart_unless_handled = -514;
constexpr std::int64_t first_restart_code = -516;
constexpr std::int64_t last_restart_code = -512;
constexpr unsigned memory_devices = 1;  // the major number of /dev/zero and /dev/urandom

// A transfer as calls of one buffer each.
struct Transfer {
  arch::SystemCall call;
  std::vector<iovec> buffers;
};

std::size_t buffer_argument(const arch::SystemCall& call) {
  return call.number == SYS_getrandom ? 0 : 1;
}

std::vector<iovec> read_buffers(pid_t thread, Address list, std::size_t count) {
  std::vector<iovec> buffers(std::min<std::size_t>(count, IOV_MAX));
  if (!read_process(thread, list, buffers.data(), buffers.size() * sizeof(iovec))) return {};
  return buffers;
}

// Nothing for a call that may return early anyway.
std::optional<Transfer> transfer_of(pid_t thread, const arch::SystemCall& call) {
  const auto& [descriptor, pointer, third, flags, fifth, sixth] = call.arguments;
  const std::size_t at = buffer_argument(call);
  const iovec buffer = {reinterpret_cast<void*>(call.arguments[at]), call.arguments[at + 1]};
  msghdr message = {};
  switch (call.number) {
    case SYS_read:
    case SYS_write:
    case SYS_getrandom:
      return Transfer{call, {buffer}};
    case SYS_sendto:
      if ((flags & MSG_DONTWAIT) != 0) break;
      return Transfer{call, {buffer}};
    case SYS_recvfrom:
      if (flags != MSG_WAITALL) break;
      return Transfer{call, {buffer}};
    case SYS_writev:
      return Transfer{{SYS_write, {descriptor}}, read_buffers(thread, pointer, third)};
    case SYS_sendmsg:
      if ((third & MSG_DONTWAIT) != 0 || !read_process(thread, pointer, &message, sizeof message)) break;
      return Transfer{{SYS_sendto, {descriptor, 0, 0, third}},
                      read_buffers(thread, reinterpret_cast<Address>(message.msg_iov), message.msg_iovlen)};
    default:
      break;
  }
  return std::nullopt;
}

// Whether only a signal, or an error that another try meets again, ends this call early.
bool waits_for_all(pid_t thread, const arch::SystemCall& call) {
  if (call.number == SYS_getrandom) return true;
  const auto descriptor = static_cast<int>(call.arguments[0]);
  const fs::path link = proc_path(thread, fmt::format("fd/{}", descriptor));
  struct stat file = {};
  if (::stat(link.c_str(), &file) != 0 || S_ISREG(file.st_mode)) return false;
  if (call.number == SYS_read) return S_ISCHR(file.st_mode) && major(file.st_rdev) == memory_devices;
  if (call.number == SYS_recvfrom) {
    // MSG_WAITALL does not join datagrams. The protocol's name is an attribute of the socket.
    std::array<char, 32> name = {};
    ::getxattr(link.c_str(), "system.sockprotoname", name.data(), name.size() - 1);
    if (!contains(name.data(), "TCP") && !contains(name.data(), "STREAM")) return false;
  }
  return (proc_field(read_proc(thread, fmt::format("fdinfo/{}", descriptor)), "flags", 8) & O_NONBLOCK) == 0;
}

bool has_handler(pid_t thread, int signal) {
  return signal != 0 && (proc_field(read_proc(thread, "status"), "SigCgt", 16) >> (signal - 1) & 1) != 0;
}

}  // namespace

bool will_restart(const arch::ThreadRegisters& registers) {
  const std::int64_t result = arch::result_of(registers);
  return arch::system_call_of(registers) &&
         (result == -EINTR || (first_restart_code <= result && result <= last_restart_code));
}

void CallRepair::repair(pid_t thread, const arch::ThreadRegisters& registers, int signal) {
  const std::optional<arch::SystemCall> call = arch::system_call_of(registers);
  if (!call) return;
  const std::int64_t result = arch::result_of(registers);
  // An interrupted close has closed.
  if (result == -EINTR && call->number != SYS_close) {
    arch::write_registers(thread, arch::with_result(registers, restart_unless_handled));
  }
  const std::optional<Transfer> transfer = result > 0 ? transfer_of(thread, *call) : std::nullopt;
  if (!transfer) return;
  std::size_t done = result;
  for (const iovec& buffer : transfer->buffers) {
    const std::size_t skipped = std::min(done, buffer.iov_len);
    done -= skipped;
    if (skipped == buffer.iov_len) continue;
    arch::SystemCall& part = rest_.emplace_back(transfer->call);
    part.arguments[buffer_argument(part)] = reinterpret_cast<Address>(buffer.iov_base) + skipped;
    part.arguments[buffer_argument(part) + 1] = buffer.iov_len - skipped;
  }
  if (rest_.empty() || !waits_for_all(thread, transfer->call) || has_handler(thread, signal))
    return rest_.clear();
  original_ = registers;
  transferred_ = result;
  start_next(thread);
}

void CallRepair::start_next(pid_t thread) {
  entered_ = false;
  arch::write_registers(thread, arch::about_to_make(original_, rest_.front()));
}

void CallRepair::on_system_call_stop(pid_t thread) {
  if (!is_active() || !std::exchange(entered_, true)) return;
  const std::optional<arch::ThreadRegisters> registers = arch::read_registers(thread);
  const std::int64_t result = registers ? arch::result_of(*registers) : 0;
  transferred_ += std::max<std::int64_t>(result, 0);
  const std::uint64_t asked = rest_.front().arguments[buffer_argument(rest_.front()) + 1];
  // If a signal ended this part too, its stop comes next and starts over from the new total.
  if (rest_.size() == 1 || static_cast<std::uint64_t>(result) != asked) return conclude(thread);
  rest_.pop_front();
  start_next(thread);
}

void CallRepair::conclude(pid_t thread) {
  if (!is_active()) return;
  rest_.clear();
  arch::write_registers(thread, arch::with_result(original_, transferred_));
}

}  // namespace pgoloop::sampler
