// Hands tasks to the machines of one allocation. Starting a command through an engine is slow, so each
// machine gets one worker, which takes all of its tasks.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <set>
#include <thread>

#include "pgoloop/cluster/engine.hpp"
#include "pgoloop/cluster/task.hpp"

namespace pgoloop::cluster {

// Any thread may use it.
class Pool {
 public:
  // `worker` is a command that calls work_for_pool(). A node that is silent for `timeout_seconds` is lost.
  Pool(std::unique_ptr<Engine> engine, const Strings& worker, double timeout_seconds);
  ~Pool();

  // Runs `check` on every node, and leaves out those where it fails. Throws if that leaves none.
  void require_of_nodes(const Strings& check, const Tick& tick);
  // Those that are left.
  std::vector<Machine> machines();

  Ticket submit(Task task);
  // Nothing if it has not ended by then. A result is given only once.
  std::optional<Result> wait_for(Ticket ticket, double seconds);
  void cancel(Ticket ticket);

  Strings take_notes();

 private:
  struct Node;

  void listen(const std::stop_token& stop);
  // These need mutex_ held.
  Ticket new_ticket() { return Ticket(++tickets_); }
  void start_on(Node& node, const Order& order);
  void dispatch();
  void hear(Node& node);
  void leave_out(Node& node, const std::string& why);

  std::unique_ptr<Engine> engine_;
  double timeout_seconds_;
  TemporaryDirectory logs_;

  std::mutex mutex_;
  std::condition_variable ended_;
  std::list<Node> nodes_;
  std::uint64_t tickets_ = 0;
  std::map<Ticket, Task> waiting_;
  std::map<Ticket, Result> results_;
  std::set<Strings> checks_done_;
  Strings notes_;
  std::jthread listener_;
};

int cpus_of(const std::vector<Machine>& machines);

}  // namespace pgoloop::cluster
