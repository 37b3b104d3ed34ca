// One request and one answer between two processes of the same user on this machine.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <string>
#include <thread>

#include "pgoloop/support/descriptor.hpp"

namespace pgoloop {

class LocalCall {
 public:
  LocalCall(const std::string& address, std::string_view request);

  // Waits for it. Empty if nobody listens, or the server went away.
  std::string answer() const;

 private:
  Descriptor connection_;
};

// Answers each call on a thread of its own, for as long as it lives.
class CallServer {
 public:
  // It must return soon after a stop is requested. If it throws, the answer is empty.
  using Handler = std::function<std::string(const std::string& request, const std::stop_token& stop)>;

  explicit CallServer(Handler handler);
  ~CallServer();

  const std::string& address() const { return address_; }

 private:
  struct Answering {
    Descriptor connection;
    std::atomic<bool> is_done = false;
    std::jthread thread;
  };

  void accept_calls(const std::stop_token& stop);
  void answer(Answering& call, const std::stop_token& stop) const;

  Handler handler_;
  Descriptor listener_;
  std::string address_;
  std::list<Answering> calls_;
  std::jthread acceptor_;
};

// For the first thread of a helper, whose own threads inherit it. Interrupts then reach the main thread, and
// a closed connection is an error and no SIGPIPE.
void block_signals_in_this_thread();

}  // namespace pgoloop
