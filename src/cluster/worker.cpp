#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>

#include "lines.hpp"
#include "pgoloop/cluster/task.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::cluster {
namespace {

constexpr std::size_t max_printed_bytes = 2000;
constexpr int milliseconds_between_signs_of_life = 500;

void send(const Result& result) {
  write_all(STDOUT_FILENO, exact_text(result) + '\n', "standard output");
}

class RunningTask {
 public:
  explicit RunningTask(const Task& task) : process_(with_log(task.spec())) {}

  int news() const { return process_.news(); }
  std::optional<Result> result() {
    const std::optional<ProcessExit> exit = process_.wait_for(0);
    if (!exit) return std::nullopt;
    return Result{.exit = *exit, .printed = read_tail(own_log(), max_printed_bytes)};
  }

 private:
  fs::path own_log() const { return fmt::format("/proc/self/fd/{}", printed_.get()); }
  ProcessSpec with_log(ProcessSpec spec) const {
    if (spec.log.empty()) spec.log = own_log();
    return spec;
  }

  Descriptor printed_{::memfd_create("printed", MFD_CLOEXEC)};
  Process process_;
};

using Running = std::map<Ticket, RunningTask>;

void obey(const Order& order, Running& running) {
  try {
    if (order.task) {
      running.try_emplace(order.ticket, *order.task);
    } else {
      running.erase(order.ticket);
    }
  } catch (const Error& error) {
    send({.ticket = order.ticket, .exit = {.code = 127}, .printed = error.what()});
  }
}

void report_ended(Running& running) {
  for (auto task = running.begin(); task != running.end();) {
    std::optional<Result> result = task->second.result();
    if (result) {
      result->ticket = task->first;
      send(*result);
    }
    task = result ? running.erase(task) : std::next(task);
  }
}

}  // namespace

void work_for_pool() {
  Running running;
  LineReader orders;
  while (true) {
    std::vector<pollfd> sources = {{STDIN_FILENO, POLLIN, 0}};
    for (const auto& [ticket, task] : running) sources.push_back({task.news(), POLLIN, 0});
    if (::poll(sources.data(), sources.size(), milliseconds_between_signs_of_life) == 0) send({});
    report_ended(running);
    if (sources.front().revents == 0) continue;
    const std::optional<Strings> lines = orders.read(STDIN_FILENO);
    if (!lines) return;
    for (const std::string& line : *lines) obey(Document::parse(line).as<Order>(), running);
  }
}

}  // namespace pgoloop::cluster
