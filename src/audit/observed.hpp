#pragma once

#include <sys/types.h>

#include <vector>

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::audit {

// The compiles and links that a process which has just called exec is about to do; usually none.
std::vector<shim::CommandRecord> commands_of_process(pid_t process);

}  // namespace pgoloop::audit
