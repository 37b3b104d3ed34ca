#include "pgoloop/toolchain/option_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop {
namespace {

// Empty if both phases accept the options.
std::string complaint_about(const Toolchain& toolchain, const std::vector<LlvmOption>& options) {
  Strings compile = {toolchain.clang, "-fsyntax-only", "-x", "c", "/dev/null"};
  Strings link = {toolchain.tool("ld.lld"), "--version"};
  for (Strings* argv : {&compile, &link}) {
    for (const LlvmOption& option : options) append(*argv, {"-mllvm", option.spelled()});
    // Last, or an option that lacks its value would take the next for it.
    append(*argv, {"-mllvm", "-stats=0"});
    const Captured result = capture(*argv);
    if (!result.exit.ok()) return result.output + "\n";
  }
  return {};
}

std::string between(const std::string& text, std::string_view start, std::string_view end) {
  const std::size_t at = text.find(start);
  if (at == std::string::npos) return {};
  return text.substr(at + start.size(), text.find_first_of(end, at + start.size()) - at - start.size());
}

Error explain(const Toolchain& toolchain, const LlvmOption& option, const std::string& complaint) {
  const std::string all = fmt::format("'{} -mllvm -help-hidden -c -x c /dev/null' lists them all",
                                      toolchain.clang.filename().string());
  if (contains(complaint, "Unknown command line argument")) {
    const std::string near = between(complaint, "Did you mean '-", "='");
    return bad_input(
        fmt::format("{}: LLVM {} has no option -{}", option.origin, toolchain.version, option.name),
        near.empty() ? all : fmt::format("did you mean '-{}'?", near.substr(near.find_first_not_of('-'))));
  }
  const std::string reason = option.value ? between(complaint, "option: ", "\n") : "it needs a value";
  return bad_input(fmt::format("{}: LLVM refuses {}: {}", option.origin, option.spelled(),
                               reason.empty() ? trim(complaint) : reason),
                   "write it as -name=value; " + all);
}

}  // namespace

void check_options(const Toolchain& toolchain, const std::vector<LlvmOption>& options) {
  for (const LlvmOption& option : options) {
    if (option.name != "version" && option.name != "h" && !option.name.starts_with("help")) continue;
    throw bad_input(fmt::format("{}: -{} makes the compiler print and stop", option.origin, option.name),
                    "remove it");
  }
  if (options.empty() || complaint_about(toolchain, options).empty()) return;
  for (const LlvmOption& option : options) {
    if (const std::string complaint = complaint_about(toolchain, {option}); !complaint.empty())
      throw explain(toolchain, option, complaint);
  }
}

void adopt_driver_options(const Toolchain& toolchain, OptionSet& options) {
  Strings argv = {toolchain.clang, "-###", "-O2", "-c", "-x", "c", "/dev/null"};
  const Strings given = options.prelink_flags();
  append(argv, given);
  const auto [exit, expansion] = capture(argv);
  if (!exit.ok())
    throw failure(fmt::format("clang {} on: {}\n{}", exit.describe(), shell_join(argv), expansion),
                  "run 'pgoloop doctor'");
  const std::string_view mark = R"("-mllvm" ")";
  for (std::size_t at = expansion.find(mark); at != std::string::npos; at = expansion.find(mark, at + 1)) {
    const std::string word = between(expansion.substr(at), mark, "\"");
    // The driver repeats what it was given, and some of that is for the compile alone.
    if (std::ranges::count(given, word) > 0) continue;
    const LlvmOption option = LlvmOption::parse(word, "the clang driver");
    if (!options.has(option.name)) options.set(option);
  }
}

}  // namespace pgoloop
