#include "pgoloop/workflows/doctor.hpp"

#include <fmt/core.h>

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/collect/samples.hpp"
#include "pgoloop/config/config.hpp"
#include "pgoloop/profile/profile.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/installation.hpp"
#include "pgoloop/toolchain/post_link.hpp"

namespace pgoloop::workflows {
namespace {

void must_run(const ProcessSpec& spec) {
  const Captured result = capture(spec);
  if (result.exit.ok()) return;
  throw failure(
      fmt::format("{} {}: {}", spec.argv.front(), result.exit.describe(), trim(result.output.substr(0, 400))),
      "install the C and C++ development files, and lld and compiler-rt of this clang's version");
}

std::string try_instrumented_loop(const Toolchain& toolchain) {
  toolchain.require_profile_runtime();
  const TemporaryDirectory scratch;
  const fs::path& here = scratch.path();
  write_file(here / "main.cpp",
             "#include <cstdlib>\nint main(int n, char**) { return n > 1 ? std::rand() : 0; }\n");
  const auto build = [&](const OptionSet& options) {
    Strings argv = {toolchain.clang, "--driver-mode=g++", "-O2", "main.cpp",
                    "--ld-path=" + toolchain.tool("ld.lld").string()};
    append(argv, options.prelink_flags());
    append(argv, options.postlink_flags());
    must_run({argv, here});
  };
  build({.instrumentation = Instrumentation::Ir});
  must_run({{"./a.out"}, here, {{"LLVM_PROFILE_FILE", "raw"}}});
  const profile::Profile counts = profile::admit(toolchain, here / "raw", here);
  if (summarize(counts, 0).total == 0)
    throw failure("a test program wrote no counts", "reinstall compiler-rt");
  build({.profile = ProfileUse{counts.file, counts.kind}});
  return "instrumented, trained and optimized a test program";
}

}  // namespace

std::vector<Diagnosis> diagnose(const Workspace& workspace, const std::optional<std::string>& clang) {
  const fs::path& project = workspace.project;
  std::vector<Diagnosis> found;
  const auto check = [&](const std::string& name, Health if_it_fails,
                         const std::function<std::string()>& attempt) {
    try {
      found.push_back({name, Health::Ok, attempt()});
    } catch (const std::exception& exception) {
      const Error error = as_error(exception);
      found.push_back({name, if_it_fails, error.what(), error.hint()});
    }
  };

  check("shim", Health::Broken, [] { return shim_program().string(); });
  check("recipes", Health::Broken, [] { return join(config::shipped_recipes(), ", "); });
  config::Config config{.plan = {.clang = clang}};
  check("configuration", Health::Broken, [&] {
    config = config::load_config(project, {.clang = clang});
    return fmt::format("recipe {}, {}", config.plan.recipe.name,
                       counted(config.plan.workloads.size(), "workload"));
  });
  const bool has_config = fs::exists(project / config::file_name);
  check("project", has_config ? Health::Broken : Health::Optional,
        [&] { return buildsys::resolve(config.plan.build, project).system; });
  check("store", Health::Broken, [&]() -> std::string {
    if (!store::Store::exists(workspace.store)) return "none yet";
    return counted(recent_generations(store::Store(workspace.store, store::Purpose::Read), {}).size(),
                   "generation");
  });

  std::optional<Toolchain> toolchain;
  check("clang", Health::Broken, [&] {
    toolchain = find_toolchain(config.plan.clang);
    return fmt::format("{} ({})", toolchain->version, toolchain->clang.string());
  });
  if (toolchain) {
    for (const char* tool : {"ld.lld", "llvm-ar", "llvm-profdata"}) {
      check(tool, Health::Broken, [&] { return toolchain->tool(tool).string(); });
    }
    check("instrumented PGO", Health::Broken, [&] { return try_instrumented_loop(*toolchain); });
    check("llvm-bolt", Health::Optional, [&] {
      require_bolt(*toolchain);
      require_bolt_runtime(*toolchain);
      return toolchain->tool("llvm-bolt").string();
    });
    check("llvm-profgen", Health::Optional, [&] { return toolchain->tool("llvm-profgen").string(); });
  }
  check("software sampler", Health::Optional, [] {
    collect::software_sampler(own_program());
    return "traced a test process";
  });
  check("hardware sampler", Health::Optional, [&] {
    return "perf record -b -e " + collect::hardware_sampler({}, config.plan.sampling.event).event;
  });
  for (const char* program : {"cmake", "meson", "ninja", "make", "autoreconf", "bazel", "ccache", "git"}) {
    const auto path = find_program(program);
    found.push_back(
        path ? Diagnosis{program, Health::Ok, *path}
             : Diagnosis{program, Health::Optional, "not on PATH", "install it if your project uses it"});
  }
  return found;
}

}  // namespace pgoloop::workflows
