// Sees the compiles and links of a build that pgoloop did not set up. A configured tree calls clang
// by its absolute path, so no shim would be used; this follows fork and exec with ptrace instead,
// which stops no system call and changes no flag.
#pragma once

#include <functional>

#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::audit {

enum class BuildOutput { Inherited, ToStandardError };

// `on_command` gets each successful one before the build learns that it ended, so that its files
// are as the command left them.
ProcessExit watch_build(const Strings& argv, BuildOutput output,
                        const std::function<void(const shim::CommandRecord&)>& on_command);

}  // namespace pgoloop::audit
