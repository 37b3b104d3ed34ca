#include "shimmed.hpp"

#include <fmt/core.h>

#include "evidence.hpp"
#include "made_files.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "shim_setup.hpp"

namespace pgoloop::buildsys {
namespace {

// The compiler's paths, as the user knows them.
std::string with_project_paths(std::string text) {
  for (std::size_t at = 0; (at = text.find("../source/", at)) != std::string::npos;) {
    const std::size_t end = at + std::string_view("../source/").size();
    while (at >= 3 && text.compare(at - 3, 3, "../") == 0) at -= 3;
    text.erase(at, end - at);
  }
  return text;
}

std::string likely_cause(const std::string& excerpt) {
  if (contains(excerpt, "file format not recognized"))
    return "under ThinLTO, objects are LLVM bitcode, which that tool cannot read; ";
  if (contains(excerpt, ".sleb128 expression is not absolute"))
    return "LLVM cannot split functions that have pseudo probes, so turn split_functions off; ";
  return "";
}

void run_step(const BuildRequest& request, const Environment& environment, const BuildStep& step,
              std::string_view what, const Tick& tick) {
  append_to_log(request.log, "$ " + shell_join(step.argv));
  const ProcessExit exit = run({step.argv, step.directory, environment, request.log}, {}, tick);
  if (exit.ok()) return;
  const std::string excerpt = with_project_paths(log_excerpt(request.log));
  throw failure(fmt::format("{} {}\n{}", what, exit.describe(), excerpt),
                likely_cause(excerpt) + "the whole log is in " + display_path(request.log));
}

// A build that is configured first can be caught before it has compiled anything.
void require_shim_in_use(const BuildRequest& request) {
  const auto bypass = command_that_bypasses_the_shim(request.tree);
  if (!bypass && !fs::is_empty(request.tree.commands())) return;
  throw refusal(
      fmt::format("{} was configured with a compiler other than pgoloop's{}", request.settings.system,
                  bypass ? ": " + bypass->substr(0, 200) : ""),
      "a native or project file probably sets the compiler; remove that, and set clang under [toolchain]");
}

}  // namespace

StepInput ShimmedSystem::input_for(const BuildSite& site) const {
  return {.settings = site.settings,
          .host = site.host,
          .tree = site.tree,
          .source = source_directory(site),
          .jobs = std::to_string(job_count(site.host))};
}

std::optional<BuildStep> ShimmedSystem::install_step(const BuildSite& site,
                                                     const fs::path& destination) const {
  StepInput input = input_for(site);
  input.jobs = "1";
  input.destination = destination;
  return steps(input).install;
}

BuildResult ShimmedSystem::build(const BuildRequest& request, const source::SourceTree& sources) {
  std::vector<fs::path> watched = sources.directories_under(sources.root);
  if (builds_in_copy(request.settings)) {
    copy_tree(sources, request.tree.source(), request.cache / "copies");
    for (const fs::path& copied : sources.directories_under(request.tree.source())) watched.push_back(copied);
  } else {
    fs::create_directory_symlink(sources.root, request.tree.source());
  }
  AccessWatch watch(watched);
  BuildResult result = run_steps(request);
  result.accesses = watch.finish();
  std::vector<fs::path> folders = {request.tree.build()};
  if (builds_in_copy(request.settings)) folders.push_back(request.tree.source());
  write_inventory(request.tree, folders, sources, fs::last_write_time(request.tree.bin()));
  return result;
}

BuildResult ShimmedSystem::run_steps(const BuildRequest& request) const {
  const shim::TreeLayout& tree = request.tree;
  shim::ShimConfig config = install_shim(request, *this);
  append(config.compile_defaults, OptionSet::location_flags());
  config.plain_defaults = OptionSet::location_flags();
  const Environment environment = build_environment(request, *this);
  const fs::file_time_type started = fs::last_write_time(tree.commands());

  config.configuring = true;
  write_file(tree.config(), encode(config));
  if (!request.settings.prepare.empty()) {
    const BuildStep prepare{shell_command(request.settings.prepare), tree.source()};
    run_step(request, environment, prepare, "the prepare command", request.tick);
  }
  const BuildSteps planned = steps(input_for(request));
  for (const BuildStep& step : planned.configure)
    run_step(request, environment, step, "configuring", request.tick);
  if (!traits().in_tree) require_shim_in_use(request);

  config.configuring = false;
  write_file(tree.config(), encode(config));
  run_step(request, environment, planned.build, "the build", request.tick);
  return gather_evidence(request, build_directory(tree), started);
}

}  // namespace pgoloop::buildsys
