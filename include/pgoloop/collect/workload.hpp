// Runs one training workload, whatever is being collected from it.
#pragma once

#include <csignal>
#include <functional>
#include <optional>
#include <string>

#include "pgoloop/support/process.hpp"

namespace pgoloop::collect {

// Where something was written, for messages. It has no bearing on whether two values are equal.
struct Origin {
  std::string place;

  bool operator==(const Origin&) const { return true; }
};

// One [[train]] table. Every command is for the shell.
struct Workload {
  std::string name;
  std::string command;
  Strings inputs;
  Origin inputs_origin;
  double weight = 1;
  std::optional<double> timeout;
  bool allow_failure = false;

  // Started before `command`, and stopped after it.
  std::string server;
  std::string ready;
  double ready_timeout = 60;
  std::string stop;  // empty: send `stop_signal`
  int stop_signal = SIGTERM;
  double stop_timeout = 30;

  bool operator==(const Workload&) const = default;
};

enum class Part { Server, Command };

// Sets a process up to be measured: adds to its environment, or puts a recorder in front.
using Collector = std::function<void(Part, ProcessSpec&)>;

struct WorkloadPlace {
  fs::path project;
  fs::path build;
  fs::path log;
  Tick tick;
  Environment environment;  // for all its commands
};

struct WorkloadRun {
  Strings notes;
  // What it read there cannot be part of a key, so the run must not be reused.
  bool read_standard_input = false;
};

WorkloadRun run_workload(const Workload& workload, const WorkloadPlace& place, const Collector& collector);

// The files that `inputs` name, through patterns and folders, relative to the project where they
// are in it. An entry that matches nothing is bad input.
std::vector<fs::path> declared_inputs(const Workload& workload, const fs::path& project);

}  // namespace pgoloop::collect
