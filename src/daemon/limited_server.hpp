// The library's server, with the limits that it lacks. Each connection has a thread of its own, so a slow
// client holds up nobody else. docs/daemon.md states the limits.
#pragma once

#include <httplib.h>

#include <condition_variable>
#include <list>
#include <mutex>

#include "pgoloop/support/descriptor.hpp"

namespace pgoloop::daemon {

constexpr std::size_t max_connections = 1000;
constexpr std::size_t max_head_bytes = 32 << 10;

class LimitedServer : public httplib::Server {
 public:
  LimitedServer();
  // Hangs up on all clients, and waits for their threads. Nobody may be listening any more.
  ~LimitedServer() override;

  // For a handler to call once its client has shown the token. Until then a client has little time, and
  // is the first to lose its place.
  static void trust_client();

 private:
  class Client;

  bool process_and_close_socket(socket_t socket) override;
  bool make_room();
  void serve(std::list<Client>::iterator client);

  static thread_local Client* current_client;

  Descriptor stopping_;
  std::mutex mutex_;
  std::condition_variable client_left_;
  std::list<Client> clients_;  // the oldest first
};

}  // namespace pgoloop::daemon
