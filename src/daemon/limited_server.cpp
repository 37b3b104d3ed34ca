#include "limited_server.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "pgoloop/support/process.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::daemon {
namespace {

// These count only the time that is spent waiting for the client.
constexpr double stranger_seconds = 10;
constexpr double patience_seconds = 30;
constexpr double least_bytes_a_second = 16 << 10;

// The library hands each connection to a queue, but here its thread is made by the server itself.
class AtOnce : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> task) override { task(); }
  void shutdown() override {}
};

void name_address(int socket, decltype(&::getpeername) look_up, std::string& ip, int& port) {
  sockaddr_storage address = {};
  socklen_t size = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  std::array<char, NI_MAXHOST> host = {};
  std::array<char, NI_MAXSERV> service = {};
  if (look_up(socket, any, &size) != 0 || address.ss_family == AF_UNIX ||
      ::getnameinfo(any, size, host.data(), host.size(), service.data(), service.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
    return;
  ip = host.data();
  port = std::stoi(service.data());
}

}  // namespace

class LimitedServer::Client : public httplib::Stream {
 public:
  Client(Descriptor socket, int stopping) : socket_(std::move(socket)), stopping_(stopping) {}

  void end_head() { is_in_head_ = false; }
  void trust() { is_trusted_ = true; }
  bool is_stranger() const { return !is_trusted_ && !is_dropped_; }
  bool is_dropped() const { return is_dropped_; }

  void drop() {
    is_dropped_ = true;
    ::shutdown(socket(), SHUT_RDWR);
  }

  ssize_t read(char* bytes, std::size_t size) override {
    if (is_in_head_ && taken_ >= max_head_bytes) return 0;
    if (unread_.empty()) {
      const ssize_t got =
          wait_for(POLLIN) ? ::recv(socket(), buffer_.data(), buffer_.size(), MSG_DONTWAIT) : -1;
      if (got <= 0) return got;
      unread_ = {buffer_.data(), static_cast<std::size_t>(got)};
    }
    const std::size_t count = unread_.copy(bytes, size);
    unread_.remove_prefix(count);
    taken_ += count;
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    for (std::string_view rest(bytes, size); !rest.empty();) {
      if (!wait_for(POLLOUT)) return -1;
      const ssize_t sent = ::send(socket(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (sent < 0 && errno != EAGAIN) return -1;
      rest.remove_prefix(std::max<ssize_t>(sent, 0));
    }
    given_ += size;
    return static_cast<ssize_t>(size);
  }

  bool is_readable() const override { return !is_dropped_; }
  bool is_writable() const override { return !is_dropped_; }
  void get_remote_ip_and_port(std::string& ip, int& port) const override {
    name_address(socket(), ::getpeername, ip, port);
  }
  void get_local_ip_and_port(std::string& ip, int& port) const override {
    name_address(socket(), ::getsockname, ip, port);
  }
  socket_t socket() const override { return socket_.get(); }

 private:
  double seconds_left() const {
    if (!is_trusted_) return stranger_seconds - waited_;
    const double earned = static_cast<double>(taken_ + given_) / least_bytes_a_second;
    return std::min(patience_seconds, patience_seconds + earned - waited_);
  }

  // A client that is given up gets no answer, since pgoloop's own would not try again after a refusal.
  bool wait_for(short event) {
    std::array<pollfd, 2> sources = {{{socket(), event, 0}, {stopping_, POLLIN, 0}}};
    const Stopwatch clock;
    TEMP_FAILURE_RETRY(
        ::poll(sources.data(), sources.size(), static_cast<int>(std::max(seconds_left(), 0.0) * 1000)));
    waited_ += clock.seconds();
    // An answer that is ready still goes out while the daemon stops.
    if (sources[0].revents == 0 || (sources[1].revents != 0 && event == POLLIN)) drop();
    return !is_dropped_;
  }

  Descriptor socket_;
  int stopping_;
  std::atomic<bool> is_trusted_ = false;
  std::atomic<bool> is_dropped_ = false;
  bool is_in_head_ = true;
  double waited_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t given_ = 0;
  std::array<char, 16 << 10> buffer_;
  std::string_view unread_;
};

thread_local LimitedServer::Client* LimitedServer::current_client = nullptr;

LimitedServer::LimitedServer() : stopping_(::eventfd(0, EFD_CLOEXEC)) {
  // There are two listeners, and a connection may have a file open too.
  allow_descriptors(5 * max_connections);
  new_task_queue = [] { return new AtOnce; };
}

LimitedServer::~LimitedServer() {
  ::eventfd_write(stopping_.get(), 1);
  std::unique_lock lock(mutex_);
  client_left_.wait(lock, [this] { return clients_.empty(); });
}

void LimitedServer::trust_client() {
  current_client->trust();
}

bool LimitedServer::make_room() {
  if (clients_.size() < max_connections) return true;
  const auto dropped = static_cast<std::size_t>(std::ranges::count_if(clients_, &Client::is_dropped));
  if (clients_.size() - dropped < max_connections) return true;
  const auto stranger = std::ranges::find_if(clients_, &Client::is_stranger);
  if (stranger == clients_.end()) return false;
  stranger->drop();
  return true;
}

bool LimitedServer::process_and_close_socket(socket_t socket) {
  Descriptor owned(socket);
  const std::scoped_lock lock(mutex_);
  if (!make_room()) return false;
  const auto client = clients_.emplace(clients_.end(), std::move(owned), stopping_.get());
  try {
    std::thread(&LimitedServer::serve, this, client).detach();
  } catch (const std::system_error&) {
    clients_.erase(client);
    return false;
  }
  return true;
}

void LimitedServer::serve(std::list<Client>::iterator client) {
  current_client = &*client;
  bool is_closed = false;
  // One request only: a refused body stays unread, and must not be taken for the next.
  process_request(*client, true, is_closed, [&](httplib::Request& request) {
    client->end_head();
    // The library would cut any answer to these, even an error, and keep its status.
    request.ranges.clear();
  });
  // A build that was started meanwhile may have the descriptor too.
  client->drop();
  const std::scoped_lock lock(mutex_);
  clients_.erase(client);
  client_left_.notify_all();
}

}  // namespace pgoloop::daemon
