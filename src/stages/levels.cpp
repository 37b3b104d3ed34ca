#include "pgoloop/stages/levels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>
#include "pgoloop/reference/link_graph.hpp"
#include "pgoloop/shim/compiler_call.hpp"

namespace pgoloop::stages {

namespace {

// The name that --allow takes.
constexpr const char* allowance = "O0";

bool is_unoptimized(const shim::CommandRecord& command) {
  return command.kind == shim::CommandKind::Compile && command.treatment != shim::Treatment::Plain &&
         shim::link_level(command.level) == 0;
}

bool is_mostly_unoptimized(const reference::LinkGraph& graph, const fs::path& output) {
  std::size_t all = 0;
  std::size_t unoptimized = 0;
  for (const std::size_t link : graph.links_of(output, shim::fingerprint_of(output))) {
    for (const std::size_t compile : graph.links().at(link).compiles) {
      all += graph.commands()[compile].kind == shim::CommandKind::Compile ? 1 : 0;
      unoptimized += is_unoptimized(graph.commands()[compile]) ? 1 : 0;
    }
  }
  return 2 * unoptimized > all;
}

// Whether the user's own arguments or variables ask for -O0, or allow it.
bool asks_for_no_optimization(const Plan& plan, const buildsys::HostSettings& host) {
  const buildsys::BuildSettings& build = plan.build;
  Strings texts = {build.command, join(build.args, " "), join(build.build_args, " ")};
  for (const char* name : {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS"})
    texts.push_back(variable_for_build(host, name));
  texts.push_back("CMAKE_BUILD_TYPE=" + variable_for_build(host, "CMAKE_BUILD_TYPE"));
  const llvm::Regex request(
      "-O0|(BUILD_TYPE(:STRING)?|buildtype|--config|compilation_mode|-c)[= "
      "][\"']?(debug|dbg)([^a-z]|$)|optimization[= ]0|"
      "--enable-debug|--disable-optimi[sz]",
      llvm::Regex::IgnoreCase);
  const bool is_allowed = std::ranges::count(plan.verify.allow, allowance) +
                              std::ranges::count(plan.allowed_mismatches, allowance) >
                          0;
  return is_allowed || request.match(join(texts, "\n")) ||
         llvm::StringRef(build.preset).contains_insensitive("debug");
}

}  // namespace

void require_optimization(const Builder& builder, const shim::TreeLayout& tree, const Build& build,
                          const std::optional<std::vector<Reach>>& reach) {
  if (asks_for_no_optimization(builder.setup.plan, builder.setup.host)) return;
  if (std::ranges::none_of(shim::read_commands(tree.commands()), is_unoptimized)) return;
  Strings hot;
  for (const Binary& binary : build.binaries) hot.push_back(binary.path);
  if (reach && !reach->empty()) hot = {std::ranges::max(*reach, {}, &Reach::functions_reached).path};
  const reference::LinkGraph graph(tree);
  for (const std::string& output : hot) {
    if (!is_mostly_unoptimized(graph, build.directory / output)) return;
  }
  throw refusal(
      fmt::format("{} is not optimized (-O0), so a profile cannot help it", printable(hot.front())),
      fmt::format("choose a release build type or CFLAGS=-O2 in args under [build], or pass --allow {}",
                  allowance));
}

}  // namespace pgoloop::stages
