// Adds up the time of threads by the executable that they run.
#pragma once

#include <unordered_map>

#include "binaries.hpp"
#include "pgoloop/sampler/times.hpp"
#include "proc_files.hpp"

namespace pgoloop::sampler {

class TimeAccount {
 public:
  // Also after an exec.
  void start(pid_t thread);
  void count_tick(pid_t thread, const Burst& burst);
  // While its files in /proc are still there.
  void count_times(pid_t thread);
  void end(pid_t thread, std::uint64_t peak_memory_bytes);
  // The threads that have not ended are counted as far as they have got.
  std::vector<ProgramTimes> finish(const Binaries& binaries);

 private:
  struct Program {
    ModeTimes times;
    std::uint64_t peak_memory_bytes = 0;
    std::map<Address, std::uint64_t> ticks;
  };
  struct Thread {
    Program* program = nullptr;
    ModeTimes counted;
  };

  std::map<std::string, Program> programs_;
  std::unordered_map<pid_t, Thread> threads_;
};

}  // namespace pgoloop::sampler
