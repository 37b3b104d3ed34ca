// Runs one workload, whatever is being collected from it:
//
//   setup -> server -> ready -> warmup -> command -> stop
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

// One [[train]] table, or what [bench] runs. Every command is for the shell.
struct Workload {
  std::string name;
  std::string command;
  Strings inputs;
  Origin inputs_origin;
  double weight = 1;
  std::optional<double> timeout;
  bool allow_failure = false;
  std::string user;
  bool install = false;
  Strings programs;
  // Nothing is collected from these.
  std::string setup;
  std::string warmup;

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

using ProcessIds = std::vector<pid_t>;

// Follows a workload through its steps. This one collects nothing.
class Collector {
 public:
  virtual ~Collector() = default;

  // Sets a process up to be measured: adds to its environment, or puts a recorder in front.
  virtual void prepare(Part, ProcessSpec&) {}
  // What the server does between these two is to be left out. They are called only if there is one.
  virtual void before_warmup(const ProcessIds& /*server*/) {}
  virtual void after_warmup(const ProcessIds& /*server*/) {}
  virtual void before_command(const Process* /*server*/) {}
  virtual void after_command(const Process* /*server*/, const ProcessExit&) {}
};

struct WorkloadPlace {
  fs::path directory;
  Environment environment;  // for all its commands, with $PGOLOOP_BUILD
  fs::path log;
  Tick tick;
  bool keeps_log = true;  // so that a hint may name it
  // More for the hint, after one of its commands has failed.
  std::function<std::string()> advice = [] { return ""; };
};

struct WorkloadRun {
  Strings notes;
  // What it read there cannot be part of a key, so the run must not be reused.
  bool read_standard_input = false;
};

WorkloadRun run_workload(const Workload& workload, const WorkloadPlace& place, Collector& collector);

// Whether our standard input has something that a workload could read.
bool has_standard_input();

// The files that `inputs` name, through patterns and folders, relative to the project where they
// are in it. An entry that matches nothing is bad input.
std::vector<fs::path> declared_inputs(const Workload& workload, const fs::path& project);

}  // namespace pgoloop::collect
