#include "pgoloop/cluster/pool.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>

#include "lines.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/local_calls.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::cluster {
namespace {

// Nothing for a line that is not the worker's, as from a prolog of the cluster's.
std::optional<Result> result_in(const std::string& line) {
  try {
    return Document::parse(line).as<Result>();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

struct Pool::Node {
  Node(Machine given, const Strings& command, fs::path log_file)
      : machine(std::move(given)),
        log(std::move(log_file)),
        process({.argv = command, .log = log, .converses = true}) {}

  int free_cpus() const {
    int free = is_in_use ? machine.cpus : 0;
    for (const auto& [ticket, cpus] : running) free -= cpus;
    return free;
  }

  // It never waits, since a node that hangs reads nothing.
  void send(const std::string& more = "") {
    unsent += more;
    const ssize_t sent =
        ::send(process.conversation(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) unsent.erase(0, sent);
  }

  std::string last_words() const {
    const Strings lines = split(read_tail(log, 1000), '\n');
    return lines.empty() ? "" : " (" + printable(lines.back()) + ")";
  }

  Machine machine;
  fs::path log;
  Process process;
  bool is_in_use = true;
  std::map<Ticket, int> running;  // with the CPUs of each
  std::uint64_t tasks_started = 0;
  std::string unsent;
  LineReader reader;
  Stopwatch silence;
};

Pool::Pool(std::unique_ptr<Engine> engine, const Strings& worker, double timeout_seconds)
    : engine_(std::move(engine)), timeout_seconds_(timeout_seconds) {
  for (const Machine& machine : engine_->machines())
    nodes_.emplace_back(machine, engine_->command_on(machine, worker),
                        logs_.path() / std::to_string(nodes_.size()));
  listener_ = std::jthread(std::bind_front(&Pool::listen, this));
}

Pool::~Pool() {
  listener_ = {};
  // A worker that ends by itself leaves no failed step in the cluster's records.
  for (const Node& node : nodes_) ::shutdown(node.process.conversation(), SHUT_WR);
  const Stopwatch waited;
  for (const Node& node : nodes_) {
    pollfd ended = {node.process.news(), POLLIN, 0};
    if (node.is_in_use && waited.seconds() < 3) ::poll(&ended, 1, 3000);
  }
}

void Pool::listen(const std::stop_token& stop) {
  block_signals_in_this_thread();
  std::vector<pollfd> sources(nodes_.size(), {-1, POLLIN, 0});
  while (!stop.stop_requested()) {
    {
      const std::scoped_lock lock(mutex_);
      auto source = sources.begin();
      for (Node& node : nodes_) {
        if (node.is_in_use && source->revents != 0) hear(node);
        if (node.is_in_use && node.silence.seconds() > timeout_seconds_)
          leave_out(node, "was silent for " + format_seconds(timeout_seconds_) + node.last_words());
        if (!node.unsent.empty()) node.send();
        (source++)->fd = node.is_in_use ? node.process.conversation() : -1;
      }
      dispatch();
    }
    ::poll(sources.data(), sources.size(), 50);
  }
}

void Pool::hear(Node& node) {
  const std::optional<Strings> lines = node.reader.read(node.process.conversation());
  if (!lines) return leave_out(node, "went away" + node.last_words());
  node.silence = {};
  for (const std::string& line : *lines) {
    std::optional<Result> result = result_in(line);
    if (!result || node.running.erase(result->ticket) == 0) continue;
    result->node = node.machine.name;
    results_[result->ticket] = *result;
    ended_.notify_all();
  }
}

void Pool::leave_out(Node& node, const std::string& why) {
  node.is_in_use = false;
  node.process.signal_all(SIGTERM);
  for (const auto& [ticket, cpus] : std::exchange(node.running, {})) results_[ticket] = {};
  notes_.push_back(fmt::format("node {} is left out, since it {}", printable(node.machine.name), why));
  ended_.notify_all();
}

void Pool::start_on(Node& node, const Order& order) {
  node.running[order.ticket] = order.task->cpus;
  ++node.tasks_started;
  node.send(exact_text(order) + '\n');
}

// A wide task does not wait for all of its CPUs, or narrow ones would starve it.
void Pool::dispatch() {
  const bool has_nodes = std::ranges::any_of(nodes_, &Node::is_in_use);
  while (!waiting_.empty()) {
    Node& node = *std::ranges::max_element(
        nodes_, {}, [](const Node& each) { return std::pair(each.free_cpus(), ~each.tasks_started); });
    if (has_nodes && node.free_cpus() <= 0) return;
    const auto next = waiting_.extract(waiting_.begin());
    if (has_nodes) {
      start_on(node, {next.key(), next.mapped()});
    } else {
      results_[next.key()] = {};
      ended_.notify_all();
    }
  }
}

Ticket Pool::submit(Task task) {
  const std::scoped_lock lock(mutex_);
  const Ticket ticket = new_ticket();
  waiting_[ticket] = std::move(task);
  dispatch();
  return ticket;
}

std::optional<Result> Pool::wait_for(Ticket ticket, double seconds) {
  std::unique_lock lock(mutex_);
  if (!ended_.wait_for(lock, std::chrono::duration<double>(seconds),
                       [&] { return results_.contains(ticket); }))
    return std::nullopt;
  return results_.extract(ticket).mapped();
}

void Pool::cancel(Ticket ticket) {
  const std::scoped_lock lock(mutex_);
  waiting_.erase(ticket);
  results_.erase(ticket);
  for (Node& node : nodes_) {
    if (node.running.erase(ticket) > 0) node.send(exact_text(Order{ticket}) + '\n');
  }
}

void Pool::require_of_nodes(const Strings& check, const Tick& tick) {
  std::unique_lock lock(mutex_);
  if (!checks_done_.insert(check).second) return;
  std::map<Ticket, Node*> checked;
  for (Node& node : nodes_) {
    if (!node.is_in_use) continue;
    const Ticket ticket = new_ticket();
    checked[ticket] = &node;
    start_on(node, {ticket, Task{.argv = check}});
  }
  for (const auto& [ticket, node] : checked) {
    lock.unlock();
    std::optional<Result> result;
    while (!(result = wait_for(ticket, 0.1))) {
      throw_if_interrupted();
      tick();
    }
    lock.lock();
    if (node->is_in_use && !result->exit.ok()) leave_out(*node, printable(trim(result->printed)));
  }
  if (std::ranges::any_of(nodes_, &Node::is_in_use) || checked.empty()) return;
  throw failure(
      "no node of the cluster can be used\n  " + join(std::exchange(notes_, {}), "\n  "),
      "each needs the same pgoloop and clang, and the project and the store, at the same paths as here");
}

std::vector<Machine> Pool::machines() {
  const std::scoped_lock lock(mutex_);
  std::vector<Machine> machines;
  for (const Node& node : nodes_) {
    if (node.is_in_use) machines.push_back(node.machine);
  }
  return machines;
}

Strings Pool::take_notes() {
  const std::scoped_lock lock(mutex_);
  if (!notes_.empty() && std::ranges::none_of(nodes_, &Node::is_in_use))
    notes_.emplace_back("no node is left, so the rest of the work is done on this machine");
  return std::exchange(notes_, {});
}

int cpus_of(const std::vector<Machine>& machines) {
  int cpus = 0;
  for (const Machine& machine : machines) cpus += machine.cpus;
  return cpus;
}

}  // namespace pgoloop::cluster
