// What only the toolchain itself can say about options.
#pragma once

#include "pgoloop/toolchain/option_set.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop {

// Refuses an option or value that the compiler or the linker would refuse.
void check_options(const Toolchain& toolchain, const std::vector<LlvmOption>& options);

// Adds the LLVM options that clang's driver would give to the compile alone, so that both phases
// get them. Clang 22 does that with -sample-profile-use-profi.
void adopt_driver_options(const Toolchain& toolchain, OptionSet& options);

}  // namespace pgoloop
