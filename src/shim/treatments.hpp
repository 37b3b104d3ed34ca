// Chooses the flags for each command of a call, and falls back to fewer where ours break a compile.
#pragma once

#include "runner.hpp"

namespace pgoloop::shim {

// Each gives the exit status.
int run_compiler(const TreeLayout& tree, const ShimConfig& config, const Strings& driver,
                 const Strings& arguments, const std::string& call_id);
// For a call of ld, by the build itself or by another language's compiler.
int run_linker(const TreeLayout& tree, const ShimConfig& config, const Strings& arguments,
               const std::string& call_id);

}  // namespace pgoloop::shim
