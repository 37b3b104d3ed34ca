// What the clang driver makes of a command. It adds options of its own and drops others, so the
// typed flags are not the truth.
#pragma once

#include <map>

#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::audit {

// Asks each distinct set of flags once, with clang -###: a build has thousands of commands but
// few such sets, once files, macros and warnings are left out.
class Expander {
 public:
  // The compiler proper's arguments (-cc1).
  const Strings& compile(const shim::CommandRecord& command);
  // The linker's arguments: the program, the driver's own, then the command's in their order.
  Strings link(const shim::CommandRecord& command);

 private:
  const Strings& ask(const shim::CommandRecord& command, const Strings& stand_in_input);

  std::map<Strings, Strings> answers_;
};

// lld, run by a build without the driver.
bool is_linker(const fs::path& program);
shim::CompilerCall call_of(const shim::CommandRecord& command);

}  // namespace pgoloop::audit
