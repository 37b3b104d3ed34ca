#include "pgoloop/workflows/planning.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/config/record.hpp"
#include "pgoloop/workflows/naming.hpp"

namespace pgoloop::workflows {
namespace {

void add_missing(Strings& names, const Strings& more) {
  for (const std::string& name : more) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
}

// Its path may be gone, or lead to another version by now, as on the machine that imported it. The
// project's compiler then serves if it is the same version, or with a note if only a minor one differs.
Toolchain toolchain_of(const store::Generation& generation, const fs::path& project, Strings& notes) {
  const store::ToolchainRecord& recorded = generation.origin.toolchain;
  std::vector<Toolchain> candidates;
  if (find_program(recorded.clang)) candidates.push_back(find_toolchain(recorded.clang));
  if (!candidates.empty() && candidates.front().version == recorded.version) return candidates.front();

  config::Config today;
  config::apply_project_file(today, project);
  candidates.push_back(find_toolchain(today.plan.clang));
  if (candidates.back().version == recorded.version) return candidates.back();

  const std::string missing = fmt::format("generation {} was built with clang {}, which is not at {} now",
                                          number(generation.id), recorded.version, recorded.clang);
  for (const Toolchain& candidate : candidates) {
    if (!recorded.version.starts_with(fmt::format("{}.", candidate.major))) continue;
    notes.push_back(fmt::format("{}; this build uses {}", missing, candidate.version));
    return candidate;
  }
  throw bad_input(missing, "install it, or name a compiler with --clang");
}

}  // namespace

pipeline::RunSpec plan_from_project(const Workspace& workspace, const config::Overrides& overrides) {
  const config::Config config = config::load_config(workspace.project, overrides);
  return {.workspace = workspace, .config = config, .toolchain = find_toolchain(config.plan.clang)};
}

config::Config inherited_config(const fs::path& project, const config::Overrides& overrides,
                                const store::Generation& generation, const fs::path& shipped_recipes) {
  const std::optional<std::string> recipe = config::chosen_recipe(overrides);
  config::Config config = recipe ? config::load_recipe(*recipe, project, shipped_recipes) : config::Config();
  config::apply_project_file(config, project);

  Plan recorded = config::plan_of(generation, config.plan).value();
  // Workloads name today's files, so the recorded ones serve only if the project has none.
  if (!config.plan.workloads.empty()) recorded.workloads = config.plan.workloads;
  // An allowance changes no build, so today's hold too. Tests, like workloads, name today's files.
  add_missing(recorded.allowed_mismatches, config.plan.allowed_mismatches);
  add_missing(recorded.verify.allow, config.plan.verify.allow);
  recorded.verify.command = config.plan.verify.command;
  recorded.verify.timeout = config.plan.verify.timeout;
  const std::string chosen_system = config.plan.build.system;
  if (recipe) {
    config.plan.build = recorded.build;
  } else {
    config.plan = recorded;
  }
  config.plan.clang.reset();
  config::apply_overrides(config, overrides);

  // The recorded system may only have been detected, from what the overrides have now changed.
  buildsys::BuildSettings& build = config.plan.build;
  const bool builds_otherwise =
      build.command != recorded.build.command || build.source != recorded.build.source;
  if (builds_otherwise && build.system == recorded.build.system) build.system = chosen_system;
  return config;
}

pipeline::RunSpec plan_from_generation(const Workspace& workspace, const config::Overrides& overrides,
                                       const store::Generation& generation) {
  if (!config::plan_of(generation)) return plan_from_project(workspace, overrides);
  pipeline::RunSpec spec{.workspace = workspace,
                         .config = inherited_config(workspace.project, overrides, generation)};
  const Plan& plan = spec.config.plan;
  spec.toolchain =
      plan.clang ? find_toolchain(plan.clang) : toolchain_of(generation, workspace.project, spec.notes);
  if (config::plan_of(generation, plan)->env_hash != plan.env_hash) {
    spec.notes.push_back(fmt::format(
        "generation {} was built with another [build] env, which is not stored; this build has the "
        "present one",
        number(generation.id)));
  }
  return spec;
}

void take_profile_of(const store::Generation& generation, pipeline::RunSpec& spec) {
  spec.profile = profile_of(spec.workspace, generation);
  spec.profile_source = generation.products.report;
  append(spec.notes, generation.products.report.doubts_about_profile());
}

}  // namespace pgoloop::workflows
