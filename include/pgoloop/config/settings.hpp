#pragma once

#include <vector>

#include "pgoloop/toolchain/option_set.hpp"

namespace pgoloop::config {

// What a recipe may set, and pgoloop.toml and the command line may then override.
struct Settings {
  std::vector<LlvmOption> llvm;  // a later one of the same name wins
  CounterSettings counters;
};

}  // namespace pgoloop::config
