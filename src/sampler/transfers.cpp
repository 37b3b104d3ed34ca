#include "transfers.hpp"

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

constexpr unsigned memory_devices = 1;  // the major number of /dev/zero and /dev/urandom
constexpr std::uint64_t own_position = -1;

// A transfer as calls of one buffer each, and which of their arguments say what.
struct Transfer {
  arch::SystemCall call;
  std::vector<iovec> buffers;
  std::optional<std::size_t> buffer_at = 1;
  std::size_t count_at = 2;
  std::optional<std::size_t> offset_at;
};

std::vector<iovec> read_buffers(pid_t thread, Address list, std::size_t count) {
  std::vector<iovec> buffers(std::min<std::size_t>(count, IOV_MAX));
  if (!read_process(thread, list, buffers.data(), buffers.size() * sizeof(iovec))) return {};
  return buffers;
}

std::vector<iovec> one_buffer(Address start, std::size_t size) {
  return {{reinterpret_cast<void*>(start), size}};
}

bool blocks_for_all(long number, std::uint64_t flags) {
  if (number == SYS_sendto) return (flags & MSG_DONTWAIT) == 0;
  return (flags & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK | MSG_OOB)) == MSG_WAITALL;
}

std::optional<Transfer> of_message(pid_t thread, const arch::SystemCall& call) {
  const long number = call.number == SYS_sendmsg ? SYS_sendto : SYS_recvfrom;
  const std::uint64_t flags = call.arguments[2];
  msghdr message = {};
  if (!blocks_for_all(number, flags) || !read_process(thread, call.arguments[1], &message, sizeof message))
    return std::nullopt;
  // A passed descriptor ends the data that comes with it.
  if (number == SYS_recvfrom && message.msg_controllen != 0) return std::nullopt;
  return Transfer{{number, {call.arguments[0], 0, 0, flags}},
                  read_buffers(thread, reinterpret_cast<Address>(message.msg_iov), message.msg_iovlen)};
}

Transfer of_vector(pid_t thread, const arch::SystemCall& call, std::uint64_t offset) {
  const bool reads = call.number == SYS_readv || call.number == SYS_preadv || call.number == SYS_preadv2;
  std::vector<iovec> buffers = read_buffers(thread, call.arguments[1], call.arguments[2]);
  if (offset == own_position)
    return {{reads ? SYS_read : SYS_write, {call.arguments[0]}}, std::move(buffers)};
  return {.call = {reads ? SYS_pread64 : SYS_pwrite64, {call.arguments[0], 0, 0, offset}},
          .buffers = std::move(buffers),
          .offset_at = 3};
}

std::optional<Transfer> transfer_of(pid_t thread, const arch::SystemCall& call) {
  const auto& [first, second, third, fourth, fifth, sixth] = call.arguments;
  switch (call.number) {
    case SYS_read:
    case SYS_write:
      return Transfer{call, one_buffer(second, third)};
    case SYS_pread64:
    case SYS_pwrite64:
      return Transfer{.call = call, .buffers = one_buffer(second, third), .offset_at = 3};
    case SYS_getrandom:
      return Transfer{.call = call, .buffers = one_buffer(first, second), .buffer_at = 0, .count_at = 1};
    // The kernel itself moves the offsets of these two.
    case SYS_sendfile:
      return Transfer{
          .call = call, .buffers = one_buffer(0, fourth), .buffer_at = std::nullopt, .count_at = 3};
    case SYS_copy_file_range:
      return Transfer{
          .call = call, .buffers = one_buffer(0, fifth), .buffer_at = std::nullopt, .count_at = 4};
    case SYS_sendto:
    case SYS_recvfrom:
      return blocks_for_all(call.number, fourth) ? std::optional(Transfer{call, one_buffer(second, third)})
                                                 : std::nullopt;
    case SYS_sendmsg:
    case SYS_recvmsg:
      return of_message(thread, call);
    case SYS_readv:
    case SYS_writev:
      return of_vector(thread, call, own_position);
    case SYS_preadv:
    case SYS_pwritev:
      return of_vector(thread, call, fourth);
    case SYS_preadv2:
    case SYS_pwritev2:
      return sixth == 0 ? std::optional(of_vector(thread, call, fourth)) : std::nullopt;
    default:
      return std::nullopt;
  }
}

// Whether only a signal, or an end or error that another try meets again, ends this call early.
bool waits_for_all(pid_t thread, const arch::SystemCall& call) {
  if (call.number == SYS_getrandom || call.number == SYS_copy_file_range) return true;
  const bool reads = call.number == SYS_read || call.number == SYS_pread64;
  const auto descriptor = static_cast<int>(call.arguments[0]);
  const fs::path link = proc_path(thread, fmt::format("fd/{}", descriptor));
  struct stat file = {};
  // A program that may not be dumped hides its files. Writing on does no harm, whatever they are.
  if (::stat(link.c_str(), &file) != 0) return !reads && call.number != SYS_recvfrom;
  if (S_ISREG(file.st_mode)) return call.number == SYS_sendfile;
  if (reads) return S_ISCHR(file.st_mode) && major(file.st_rdev) == memory_devices;
  if (call.number == SYS_recvfrom) {
    // MSG_WAITALL does not join datagrams. The protocol's name is an attribute of the socket.
    std::array<char, 32> name = {};
    ::getxattr(link.c_str(), "system.sockprotoname", name.data(), name.size() - 1);
    if (!contains(name.data(), "TCP") && !contains(name.data(), "STREAM")) return false;
  }
  // A pipe takes from sendfile only what it has room for.
  if (call.number == SYS_sendfile && S_ISFIFO(file.st_mode)) return false;
  return (proc_field(read_proc(thread, fmt::format("fdinfo/{}", descriptor)), "flags", 8) & O_NONBLOCK) == 0;
}

}  // namespace

std::deque<TransferPart> rest_of_transfer(pid_t thread, const arch::SystemCall& call, std::uint64_t done) {
  const std::optional<Transfer> transfer = transfer_of(thread, call);
  if (!transfer) return {};
  std::deque<TransferPart> rest;
  std::uint64_t position = 0;
  for (const iovec& buffer : transfer->buffers) {
    const std::uint64_t skipped = std::min(done - std::min(done, position), buffer.iov_len);
    TransferPart part = {transfer->call, buffer.iov_len - skipped};
    part.call.arguments[transfer->count_at] = part.bytes;
    if (transfer->buffer_at)
      part.call.arguments[*transfer->buffer_at] = reinterpret_cast<Address>(buffer.iov_base) + skipped;
    if (transfer->offset_at) part.call.arguments[*transfer->offset_at] += position + skipped;
    if (part.bytes > 0) rest.push_back(part);
    position += buffer.iov_len;
  }
  if (!rest.empty() && !waits_for_all(thread, transfer->call)) rest.clear();
  return rest;
}

}  // namespace pgoloop::sampler
