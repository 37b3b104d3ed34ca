// Which compiles may be cut into a front half and a back half, and which calls may be cached at all.
#pragma once

#include "pgoloop/shim/compiler_call.hpp"

namespace pgoloop::shim {

// Whether the two halves give what the whole compile of `input` gives.
bool may_be_cut(const CompilerCall& call, const Argument& input);

// The same, where the back half goes on to machine code.
bool may_be_cut_for_machine_code(const CompilerCall& call, const Argument& input);

// Whether the back half has no use for it, so that changing it does not optimize again.
bool is_for_preprocessor(const Argument& argument);

// False if the call depends on something that the observer library cannot see.
bool may_be_cached(const CompilerCall& call);

}  // namespace pgoloop::shim
