// The flags of the commands that measure speed.
#pragma once

#include "pgoloop/cli/command.hpp"
#include "pgoloop/config/config.hpp"

namespace pgoloop::cli {

inline void declare_bench(Command& command, config::Overrides& overrides) {
  command.option("--bench", "CMD", overrides.bench_command,
                 "A shell command to measure, in place of [bench]");
  command.option("--metric", "NAME", overrides.bench_metric,
                 "time (the default), cpu, instructions or printed");
  command.option("--set", "KEY=VALUE", overrides.assignments, "Override a key of pgoloop.toml; repeatable");
}

}  // namespace pgoloop::cli
