// What pgoloop and its worker on a node tell each other, each as one line of JSON.
#pragma once

#include <map>

#include "pgoloop/support/process.hpp"

namespace pgoloop::cluster {

struct Task {
  Strings argv;
  fs::path directory;
  std::map<std::string, std::string> variables;
  fs::path log;  // if it is empty, the end of what the command prints is in its Result
  int cpus = 1;

  ProcessSpec spec() const { return {argv, directory, {variables.begin(), variables.end()}, log}; }
  void fields(auto& field) {
    field("argv", argv);
    field("directory", directory);
    field("variables", variables);
    field("log", log);
  }
};

enum class Ticket : std::uint64_t { None };

struct Order {
  Ticket ticket = Ticket::None;
  std::optional<Task> task;  // without one, it cancels the ticket's

  void fields(auto& field) {
    field("ticket", ticket);
    field("task", task);
  }
};

// One with no ticket only shows that the worker lives.
struct Result {
  Ticket ticket = Ticket::None;
  ProcessExit exit;
  std::string printed;
  std::string node;  // empty if it was lost with its node, or there was none

  bool is_lost() const { return node.empty(); }
  void fields(auto& field) {
    field("ticket", ticket);
    field("code", exit.code);
    field("signal", exit.signal);
    field("printed", printed);
  }
};

// Carries out the orders on standard input until that ends.
void work_for_pool();

}  // namespace pgoloop::cluster
