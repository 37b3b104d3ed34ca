// Branch samples without hardware support: a timer stops a running thread, its next branches are
// computed on a copy of its state, and it goes on untouched. Single-stepping would be a hundred
// times slower, and would kill the program if the sampler died in the middle of a step.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "pgoloop/sampler/report.hpp"
#include "pgoloop/sampler/times.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::sampler {

enum class ProgramOutput { Stdout, Stderr };
enum class Until { CommandExits, AllExit };

struct RecordOptions {
  fs::path trace;  // compressed if the name ends in .zst
  // One of these two.
  Strings command;
  pid_t pid = 0;

  double rate = 1000;  // bursts per CPU second of each thread
  unsigned depth = 128;
  std::optional<double> overhead;  // the largest share of its time that a thread may be held
  std::optional<double> seconds;
  bool until_dense = false;
  bool accounts_for_time = false;
  fs::path skip_while;  // no sample is kept while this file exists
  Until until = Until::CommandExits;
  ProgramOutput program_output = ProgramOutput::Stdout;
};

struct Recording {
  Report report;
  std::vector<ProgramTimes> times;  // if they were asked for
  std::optional<int> wait_status;   // of the command
};

// Needs a process of its own: it waits for any child, and leaves signals blocked so that none can
// end the caller before its files are complete.
Recording record(const RecordOptions& options);

// Why this machine cannot sample, found by tracing a child; nothing if it can.
std::optional<std::string> unavailable_reason();

}  // namespace pgoloop::sampler
