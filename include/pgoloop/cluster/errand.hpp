#pragma once

#include "pgoloop/cluster/task.hpp"

namespace pgoloop::cluster {

class Pool;

// A command that runs on a node, and again if that is lost. With no pool or no node left, it runs here.
class Errand {
 public:
  // A lost node may still be writing, so each call of `next_try` should name new files.
  Errand(Pool* pool, std::function<Task()> next_try);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  // As for a Process.
  std::optional<ProcessExit> wait_for(std::optional<double> seconds, const Tick& tick = {});
  // Once it has ended. Empty if it ran here.
  const std::string& node() const { return node_; }

 private:
  void start();

  Pool* pool_;
  std::function<Task()> next_try_;
  Ticket ticket_ = Ticket::None;
  std::optional<Process> here_;
  std::string node_;
};

}  // namespace pgoloop::cluster
