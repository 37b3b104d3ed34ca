// The keeper's side of a Process, and what the two say to each other over a socket pair.
#pragma once

#include <cstdint>

#include "pgoloop/support/process.hpp"

namespace pgoloop {

// The keeper sends one when the command exits, and a second when nothing of it is left.
struct KeeperReport {
  int wait_status = 0;
  bool all_gone = false;
  bool ended_leftovers = false;
};

// An order is a signal for every process, or this one. A closed channel means the same.
constexpr std::uint8_t order_end_all = 0;

std::vector<pid_t> offspring_of(pid_t ancestor);

// Runs in the forked child.
[[noreturn]] void run_keeper(const ProcessSpec& spec, int channel, int log, int conversation);

}  // namespace pgoloop
