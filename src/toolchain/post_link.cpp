#include "pgoloop/toolchain/post_link.hpp"

#include <fmt/core.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop {
namespace {

void run_tool(const PostLink& tools, const std::string& name, const Strings& arguments) {
  Strings argv = {tools.toolchain.tool(name)};
  append(argv, arguments);
  append_to_log(tools.log, "$ " + shell_join(argv));
  const ProcessExit exit = run({.argv = argv, .log = tools.log}, {}, tools.tick);
  if (!exit.ok()) {
    throw failure(fmt::format("{} {}\n{}", name, exit.describe(), log_excerpt(tools.log)),
                  "the build must not strip its outputs; leave one that cannot be rewritten out of outputs "
                  "under [build]");
  }
}

void rewrite(const PostLink& tools, const fs::path& binary, Strings arguments) {
  const fs::path rewritten = binary.string() + ".bolted";
  append(arguments, {binary, "-o", rewritten});
  run_tool(tools, "llvm-bolt", arguments);
  fs::permissions(rewritten, fs::status(binary).permissions());
  fs::rename(rewritten, binary);
}

fs::path runtime_of(const Toolchain& toolchain) {
  return toolchain.tools_directory.parent_path() / "lib" / "libbolt_rt_instr.a";
}

}  // namespace

void PostLink::instrument(const fs::path& binary, const fs::path& counts) const {
  rewrite(*this, binary,
          {"-instrument", "-instrumentation-file=" + counts.string(), "-instrumentation-file-append-pid"});
}

void PostLink::convert_samples(const fs::path& binary, const fs::path& aggregated,
                               const fs::path& counts) const {
  run_tool(*this, "perf2bolt", {binary, "-pa", "-p", aggregated, "-o", counts});
}

// No code folding: it would give different functions one address. Huge pages would add 6 MB of padding.
void PostLink::reorder(const fs::path& binary, const fs::path& counts, const Strings& options) const {
  Strings arguments = {"-data=" + counts.string(), "-update-debug-sections"};
  for (const std::string usual : {"-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions",
                                  "-split-all-cold", "-split-eh", "-no-huge-pages"}) {
    if (!contains(join(options, " "), usual.substr(0, usual.find('=')))) arguments.push_back(usual);
  }
  append(arguments, options);
  rewrite(*this, binary, arguments);
}

void PostLink::strip(const fs::path& binary, const fs::path& debug_file) const {
  fs::create_directories(debug_file.parent_path());
  run_tool(*this, "llvm-objcopy", {"--only-keep-debug", binary, debug_file});
  fs::permissions(debug_file, fs::perms(0644));
  run_tool(*this, "llvm-objcopy", {"--strip-all", "--add-gnu-debuglink=" + debug_file.string(), binary});
}

void require_bolt(const Toolchain& toolchain, const BoltSettings& settings) {
  if (toolchain.find_tool("llvm-bolt") &&
      (settings.profile != "instrument" || fs::exists(runtime_of(toolchain))))
    return;
  throw bad_input(
      fmt::format("clang {} has no llvm-bolt, or no runtime for it, beside it", toolchain.version),
      fmt::format("install them (Debian: apt-get install bolt-{0} libbolt-{0}-dev)", toolchain.major));
}

}  // namespace pgoloop
