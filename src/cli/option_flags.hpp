// Flags that several commands have.
#pragma once

#include "pgoloop/cli/command.hpp"
#include "pgoloop/config/config.hpp"

namespace pgoloop::cli {

inline void declare_build_options(Command& command, config::Overrides& overrides) {
  command.option("--llvm-option", "-X", overrides.llvm_options, "An LLVM option for both phases; repeatable");
  command.option("--allow", "NAME", overrides.allowed_mismatches,
                 "A deliberate difference between the phases, or from the reference; repeatable");
  command.option("--clang", "PROGRAM", overrides.clang, "The compiler, in place of [toolchain] clang");
  command.option("--set", "KEY=VALUE", overrides.assignments, "Override a key of pgoloop.toml; repeatable");
}

inline void declare_bench(Command& command, config::Overrides& overrides) {
  command.option("--bench", "CMD", overrides.bench_command,
                 "A shell command to measure, in place of [bench]");
  command.option("--metric", "NAME", overrides.bench_metric,
                 "time (the default), cpu, instructions or printed");
  command.option("--set", "KEY=VALUE", overrides.assignments, "Override a key of pgoloop.toml; repeatable");
}

}  // namespace pgoloop::cli
