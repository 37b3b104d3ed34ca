#include "pgoloop/buildsys/build.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "adapter.hpp"
#include "evidence.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "shim_setup.hpp"
#include "side_compiles.hpp"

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

void run_step(const BuildRequest& request, const Environment& environment, const BuildStep& step,
              std::string_view what, const Tick& tick) {
  append_to_log(request.log, "$ " + shell_join(step.argv));
  const ProcessExit exit = run({step.argv, step.directory, environment, request.log}, {}, tick);
  if (exit.ok()) return;
  const std::string excerpt = with_project_paths(log_excerpt(request.log));
  const std::string cause =
      contains(excerpt, "file format not recognized")
          ? "under ThinLTO, objects are LLVM bitcode, which that tool cannot read; "
      : contains(excerpt, ".sleb128 expression is not absolute")
          ? "LLVM cannot split functions that have pseudo probes, so turn split_functions off; "
          : "";
  throw failure(fmt::format("{} {}\n{}", what, exit.describe(), excerpt),
                cause + "the whole log is in " + display_path(request.log));
}

}  // namespace

fs::path build_directory(const BuildSettings& resolved, const shim::TreeLayout& tree) {
  return adapter_for(resolved.system).in_tree ? tree.source() : tree.build();
}

std::map<std::string, std::string> inherited_build_environment() {
  static const Strings patterns = {"*FLAGS",         "LIBS",
                                   "LDLIBS",         "CPATH",
                                   "*_INCLUDE_PATH", "LIBRARY_PATH",
                                   "LD_RUN_PATH",    "PKG_CONFIG*",
                                   "CMAKE_*",        "SOURCE_DATE_EPOCH",
                                   "CONFIG_SITE",    "CCC_OVERRIDE_OPTIONS"};
  static const Strings exceptions = {"MAKEFLAGS", "MFLAGS", "CMAKE_BUILD_PARALLEL_LEVEL"};
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::string_view(*entry).find('=') + 1);
    const fs::path bare = name.substr(0, name.size() - 1);
    if (matches_any(patterns, bare) && !matches_any(exceptions, bare)) variables[bare] = *entry + name.size();
  }
  return variables;
}

ProcessExit run_in_place(const BuildRequest& request, const Strings& argv) {
  const Adapter& adapter = adapter_for(request.settings.system);
  shim::ShimConfig config = install_shim(request, adapter);
  config.project = request.project;
  config.in_place = true;
  write_file(request.tree.config(), encode(config));
  Environment environment = build_environment(request, adapter, job_count(request.settings));
  // They are the caller's own here.
  for (const char* name : {"PGOLOOP_BUILD", "MAKEFLAGS", "MFLAGS", "MAKELEVEL"}) environment.erase(name);
  return run({.argv = argv, .environment = environment, .input = Input::Inherited});
}

BuildResult run_build(const BuildRequest& request) {
  const BuildSettings& settings = request.settings;
  const shim::TreeLayout& tree = request.tree;
  const fs::path source = source_directory(request);
  const int jobs = job_count(settings);
  const Adapter& adapter = adapter_for(settings.system);
  shim::ShimConfig config = install_shim(request, adapter);
  const Environment environment = build_environment(request, adapter, jobs);
  const fs::file_time_type started = fs::last_write_time(tree.commands());

  config.configuring = true;
  write_file(tree.config(), encode(config));
  if (!settings.prepare.empty()) {
    run_step(request, environment, {shell_command(settings.prepare), tree.source()}, "the prepare command",
             request.tick);
  }
  const BuildSteps steps = adapter.steps({settings, tree, source, std::to_string(jobs)});
  for (const BuildStep& step : steps.configure)
    run_step(request, environment, step, "configuring", request.tick);
  const auto bypass = command_that_bypasses_the_shim(tree);
  if (!adapter.in_tree && (bypass || fs::is_empty(tree.commands()))) {
    throw refusal(
        fmt::format("{} was configured with a compiler other than pgoloop's{}", settings.system,
                    bypass ? ": " + bypass->substr(0, 200) : ""),
        "a native or project file probably sets the compiler; remove that, and set clang under [toolchain]");
  }
  config.configuring = false;
  const OptionSet& options = request.options;
  config.record_large_files_aside =
      jobs > 1 && options.profile && !is_sampled(options.profile->kind) && options.replay.files.empty();
  write_file(tree.config(), encode(config));
  SideCompiles aside(request, environment);
  run_step(request, environment, steps.build, "the build", [&] {
    aside.start_new();
    if (request.tick) request.tick();
  });
  aside.finish();
  return gather_evidence(request, started);
}

}  // namespace pgoloop::buildsys
