#include "pgoloop/toolchain/post_link.hpp"

#include <fmt/core.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop {
namespace {

void run_tool(const PostLinkTools& tools, const std::string& name, const Strings& arguments) {
  Strings argv = {tools.toolchain.tool(name)};
  append(argv, arguments);
  append_to_log(tools.log, "$ " + shell_join(argv));
  const ProcessExit exit = run({.argv = argv, .log = tools.log}, {}, tools.tick);
  if (exit.ok()) return;
  const bool met_split_function = contains(read_file(tools.log), "split function detected on input");
  throw failure(fmt::format("{} {}\n{}", name, exit.describe(), log_excerpt(tools.log)),
                met_split_function ? "llvm-bolt splits functions itself, and can fail on those that the "
                                     "compiler has split; turn off split_functions under [layout]"
                                   : "the build must not strip its outputs; leave one that cannot be "
                                     "rewritten out of outputs under [build]");
}

void rewrite(const PostLinkTools& tools, const fs::path& binary, Strings arguments) {
  const fs::path rewritten = binary.string() + ".bolted";
  append(arguments, {binary, "-o", rewritten});
  run_tool(tools, "llvm-bolt", arguments);
  fs::permissions(rewritten, fs::status(binary).permissions());
  fs::rename(rewritten, binary);
}

// "--name=value" and "-name" both give "name".
std::string_view option_name(std::string_view option) {
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  return option.substr(0, option.find('='));
}

Error missing_bolt(const Toolchain& toolchain) {
  return bad_input(
      fmt::format("clang {} has no llvm-bolt, or no runtime for it, beside it", toolchain.version),
      fmt::format("install them (Debian: apt-get install bolt-{0} libbolt-{0}-dev)", toolchain.major));
}

}  // namespace

void PostLinkTools::instrument(const fs::path& binary, const fs::path& counts) const {
  rewrite(*this, binary,
          {"-instrument", "-instrumentation-file=" + counts.string(), "-instrumentation-file-append-pid"});
}

void PostLinkTools::convert_samples(const fs::path& binary, const fs::path& aggregated,
                                    const fs::path& counts) const {
  run_tool(*this, "perf2bolt", {binary, "-pa", "-p", aggregated, "-o", counts});
}

Strings bolt_options(const Strings& options) {
  // No code folding: it would give different functions one address. Huge pages would add 6 MB of padding.
  Strings all = {"-reorder-blocks=ext-tsp",
                 "-reorder-functions=cdsort",
                 "-split-functions",
                 "-split-all-cold",
                 "-split-eh",
                 "-no-huge-pages"};
  for (const std::string& option : options)
    std::erase_if(all, [&](const std::string& usual) { return option_name(usual) == option_name(option); });
  append(all, options);
  return all;
}

void PostLinkTools::reorder(const fs::path& binary, const fs::path& counts, const Strings& options) const {
  Strings arguments = {"-data=" + counts.string(), "-update-debug-sections"};
  append(arguments, options);
  rewrite(*this, binary, arguments);
}

void PostLinkTools::strip(const fs::path& binary, const fs::path& debug_file) const {
  fs::create_directories(debug_file.parent_path());
  run_tool(*this, "llvm-objcopy", {"--only-keep-debug", binary, debug_file});
  fs::permissions(debug_file, fs::perms(0644));
  run_tool(*this, "llvm-objcopy", {"--strip-all", "--add-gnu-debuglink=" + debug_file.string(), binary});
}

fs::path bolt_runtime(const Toolchain& toolchain) {
  return toolchain.tools_directory.parent_path() / "lib" / "libbolt_rt_instr.a";
}

void require_bolt(const Toolchain& toolchain) {
  if (!toolchain.find_tool("llvm-bolt")) throw missing_bolt(toolchain);
}

void require_bolt_runtime(const Toolchain& toolchain) {
  if (!fs::exists(bolt_runtime(toolchain))) throw missing_bolt(toolchain);
}

}  // namespace pgoloop
