#pragma once

#include <optional>

#include "pgoloop/support/text.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::profile {

// Runs the toolchain's llvm-profdata, and gives its complaint if it fails.
std::optional<std::string> try_profdata(const Toolchain& toolchain, const Strings& arguments);
void run_profdata(const Toolchain& toolchain, const Strings& arguments);

}  // namespace pgoloop::profile
