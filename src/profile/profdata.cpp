#include "profdata.hpp"

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::profile {

std::optional<std::string> try_profdata(const Toolchain& toolchain, const Strings& arguments) {
  Strings argv = {toolchain.tool("llvm-profdata")};
  append(argv, arguments);
  const Captured result = capture({.argv = argv, .environment = {{"LLVM_DISABLE_SYMBOLIZATION", "1"}}});
  if (result.exit.ok()) return std::nullopt;
  // The caller would blame its input.
  if (contains(result.output, "IO failure on output stream")) {
    throw failure("llvm-profdata cannot write: " + printable(trim(result.output.substr(0, 300))),
                  "check the disks of the store and of $TMPDIR");
  }
  const Strings lines = split(result.output, '\n');
  if (result.exit.signal != 0 || lines.empty()) return "llvm-profdata " + result.exit.describe();
  std::string complaint = lines.front();
  Strings prefixes = {"warning", "error"};
  append(prefixes, arguments);
  for (const std::string& prefix : prefixes) complaint = replace_all(complaint, prefix + ": ", "");
  return printable(complaint.substr(0, 300));
}

void run_profdata(const Toolchain& toolchain, const Strings& arguments) {
  if (const auto complaint = try_profdata(toolchain, arguments)) {
    throw failure("llvm-profdata failed: " + *complaint,
                  "the command was: llvm-profdata " + shell_join(arguments));
  }
}

}  // namespace pgoloop::profile
