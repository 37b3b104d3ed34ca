#pragma once

#include <string>
#include <string_view>
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop {

// Without ".llvm.N", which ThinLTO gives to a static function that other modules now call.
std::string_view without_promotion(std::string_view symbol);
// Also without ".__uniq.N". Both depend on the build, not on the source.
std::string bare_name(std::string_view symbol);

// "push_back" for any std::vector<T>::push_back; a C name as it is.
std::string base_name(std::string_view symbol);
// The same for a name as a person types it: mangled, or such as "ns::f<int>(char)".
std::string base_of_typed(std::string_view typed);
// Whether `typed` is the symbol, its demangled form, or the end of its qualified name.
bool is_named(std::string_view symbol, std::string_view typed);

// FILE:FUNCTION:LINE:COLUMN>CALLEE, as the view inline_decisions spells it.
std::string site_of(const InlineDecision& decision);

std::string demangled(std::string_view symbol);
// Demangled, without template arguments and parameters.
std::string short_name(std::string_view symbol);

}  // namespace pgoloop
