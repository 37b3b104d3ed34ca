// The one place where the rest of the sampler meets an instruction set.
#pragma once

#include "x86/emulator.hpp"
#include "x86/system_call.hpp"

namespace pgoloop::sampler {

namespace arch = x86;

}  // namespace pgoloop::sampler
