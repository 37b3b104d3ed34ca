// A poor profile is worse than none, since what it missed is optimized for size. These are the signs of one.
#pragma once

#include <cstdint>
#include <vector>

#include "pgoloop/support/text.hpp"

namespace pgoloop::stages {

// What an instrumented training did in one output. Copies of an output stand once.
struct TrainedOutput {
  std::string name;
  bool is_executable = true;
  bool is_named = false;       // in `programs`
  std::uint64_t counters = 0;  // a measure of its size that leaves out the profiling runtime
  std::size_t functions = 0;   // 0 if it never ran
  std::size_t functions_reached = 0;
  std::uint64_t counts = 0;
};

// A note for each doubt.
Strings doubts_about_training(const std::vector<TrainedOutput>& outputs);

}  // namespace pgoloop::stages
