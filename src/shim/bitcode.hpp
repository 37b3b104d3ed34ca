// What the shim needs to know of a bitcode file. LLVM's own reader would add to the time that every compiler
// call takes to start.
#pragma once

#include <optional>

#include "pgoloop/support/text.hpp"

namespace pgoloop::shim {

struct BitcodeOutline {
  Strings defined_functions;
  // The N that ThinLTO appends as ".llvm.N" to a static function that other modules call.
  std::optional<std::uint64_t> promotion_number;
};

// Nothing if the bytes are not bitcode.
std::optional<BitcodeOutline> outline_of(std::string_view bitcode);

}  // namespace pgoloop::shim
