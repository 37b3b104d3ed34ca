#include "pgoloop/workflows/exec.hpp"

#include "pgoloop/buildsys/in_place.hpp"
#include "pgoloop/profile/respell.hpp"
#include "pgoloop/stages/options.hpp"
#include "pgoloop/stages/runtime.hpp"
#include "pgoloop/toolchain/option_check.hpp"
#include "pgoloop/workflows/naming.hpp"
#include "pgoloop/workflows/planning.hpp"

namespace pgoloop::workflows {
namespace {

// In place there is no build tree to spell paths from, so the profile and the shim both use absolute ones.
profile::Profile fitted_to(const fs::path& project, const profile::Profile& given, const Toolchain& toolchain,
                           const fs::path& scratch) {
  if (is_sampled(given.kind)) return profile::admit(toolchain, given.file, scratch);
  const auto respell = [&](const std::string& spelled) -> std::string {
    return (project / profile::place_of_source(spelled).path).lexically_normal();
  };
  respell_sources(toolchain, given, respell, scratch / "respelled");
  return profile::admit(toolchain, scratch / "respelled", scratch);
}

Strings command_for(const ExecRequest& request) {
  if (request.output == audit::BuildOutput::Inherited) return request.argv;
  Strings redirected = {"/bin/sh", "-c", R"(exec "$@" >&2)", "sh"};
  append(redirected, request.argv);
  return redirected;
}

}  // namespace

WatchedBuild exec_with_profile(const Workspace& workspace, const ExecRequest& request,
                               const Observer& observer) {
  const FileOrGeneration source = file_or_generation(workspace, request.profile, "profile file");
  const auto* generation = std::get_if<store::Generation>(&source);
  const pipeline::RunSpec spec = generation != nullptr
                                     ? plan_from_generation(workspace, request.overrides, *generation)
                                     : plan_from_project(workspace, request.overrides);
  const Plan& plan = spec.config.plan;
  const Toolchain& toolchain = spec.toolchain;
  if (!plan.patch.replay.empty()) {
    throw bad_input(
        "'exec' cannot replay inline decisions, so it would lose replay under [patch]",
        R"(use 'pgoloop run' and 'pgoloop install', or do without it by --set 'patch.replay=""')");
  }
  if (!plan.patch.profile.empty() && std::holds_alternative<fs::path>(source))
    observer({.message = "'exec' uses the profile as it is, without [patch]"});
  check_options(toolchain, plan.llvm_options());
  const TemporaryDirectory scratch;
  const profile::Profile given = open_profile(workspace, source, toolchain, scratch.path());
  const profile::Profile profile = fitted_to(workspace.project, given, toolchain, scratch.path());
  for (const std::string& note : spec.notes) observer({.message = note});

  store::Store store(workspace.store, store::Purpose::Create);
  const FileLock in_use = store.lock(LockMode::Shared);
  const FileLock turn = FileLock::acquire(store.lock_path("exec"), LockMode::Exclusive, {});
  const auto machine = lock_machine(LockMode::Shared, {});
  // It is always the same place, since a configured build remembers its compiler's path.
  const shim::TreeLayout tree{store.root() / "exec"};
  remove_tree(tree.root);
  fs::create_directory(tree.root);
  const fs::path file = tree.root / hash_file(profile.file).hex;
  fs::copy_file(profile.file, file);
  OptionSet options = stages::base_options(plan, ProfileUse{file, profile.kind}, toolchain);
  stages::add_runtime(options, plan, toolchain);
  stages::store_named_files(options, store, workspace.project);

  const buildsys::BuildSite site{
      .settings = plan.build, .host = spec.config.host, .project = workspace.project, .tree = tree};
  const ProcessExit exit =
      buildsys::run_in_place({site, toolchain, options, store.cache_directory()}, command_for(request));
  const std::vector<shim::CommandRecord> commands = shim::read_commands(tree.commands());
  if (exit.ok()) stages::require_sound_runtime(plan.runtime, commands);
  return audit_commands(commands, exit, plan.allowed_mismatches, plan.lto);
}

}  // namespace pgoloop::workflows
