#include "pgoloop/support/local_calls.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <csignal>

#include "pgoloop/support/error.hpp"

namespace pgoloop {
namespace {

// An abstract name needs no file, so no path can be too long for it. But anybody can connect to it or take
// it.
constexpr std::size_t name_offset = offsetof(sockaddr_un, sun_path) + 1;

bool is_own_user(const Descriptor& connection) {
  ucred peer = {};
  socklen_t size = sizeof peer;
  return ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == ::geteuid();
}

void send_and_finish(const Descriptor& connection, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(connection.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) break;
    bytes.remove_prefix(sent);
  }
  ::shutdown(connection.get(), SHUT_WR);
}

std::string receive_all(const Descriptor& connection) {
  std::string bytes;
  std::array<char, 1 << 14> block;
  while (true) {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(connection.get(), block.data(), block.size()));
    if (got <= 0) return bytes;
    bytes.append(block.data(), got);
  }
}

}  // namespace

LocalCall::LocalCall(const std::string& address, std::string_view request)
    : connection_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un name = {.sun_family = AF_UNIX};
  const std::size_t size = name_offset + address.copy(name.sun_path + 1, sizeof name.sun_path - 1);
  if (::connect(connection_.get(), reinterpret_cast<sockaddr*>(&name), size) == 0 &&
      is_own_user(connection_)) {
    send_and_finish(connection_, request);
  } else {
    connection_.close();
  }
}

std::string LocalCall::answer() const {
  return receive_all(connection_);
}

CallServer::CallServer(Handler handler)
    : handler_(std::move(handler)), listener_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un name = {.sun_family = AF_UNIX};
  auto* generic = reinterpret_cast<sockaddr*>(&name);
  socklen_t size = sizeof name;
  // Bound to no name, it gets a free one from the kernel.
  if (::bind(listener_.get(), generic, sizeof name.sun_family) != 0 ||
      ::listen(listener_.get(), SOMAXCONN) != 0 || ::getsockname(listener_.get(), generic, &size) != 0)
    throw os_error("listen on", "a local socket");
  address_.assign(name.sun_path + 1, size - name_offset);
  acceptor_ = std::jthread(std::bind_front(&CallServer::accept_calls, this));
}

CallServer::~CallServer() {
  acceptor_.request_stop();
  ::shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (Answering& call : calls_) {
    call.thread.request_stop();
    ::shutdown(call.connection.get(), SHUT_RDWR);
  }
}

void CallServer::accept_calls(const std::stop_token& stop) {
  block_signals_in_this_thread();
  while (!stop.stop_requested()) {
    Descriptor connection(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    const bool lacks_descriptors = !connection && errno == EMFILE;
    calls_.remove_if([](const Answering& call) { return call.is_done.load(); });
    if (lacks_descriptors) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (!connection || !is_own_user(connection)) continue;
    Answering& call = calls_.emplace_back();
    call.connection = std::move(connection);
    call.thread = std::jthread(std::bind_front(&CallServer::answer, this, std::ref(call)));
  }
}

void CallServer::answer(Answering& call, const std::stop_token& stop) const {
  std::string text;
  try {
    text = handler_(receive_all(call.connection), stop);
  } catch (const std::exception&) {
    text.clear();
  }
  send_and_finish(call.connection, text);
  call.is_done = true;
}

void block_signals_in_this_thread() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace pgoloop
