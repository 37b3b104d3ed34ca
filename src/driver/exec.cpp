#include "pgoloop/driver/exec.hpp"

#include "loop.hpp"
#include "pgoloop/driver/installation.hpp"
#include "pgoloop/driver/profile_source.hpp"
#include "pgoloop/profile/respell.hpp"
#include "pgoloop/toolchain/option_check.hpp"

namespace pgoloop::driver {
namespace {

// In place there is no build tree to spell paths from, so profile and shim both use absolute ones.
profile::Profile fitted_to(const fs::path& project, const profile::Profile& given, const Toolchain& toolchain,
                           const fs::path& scratch) {
  if (is_sampled(given.kind)) return profile::admit(toolchain, given.file, scratch);
  const auto respell = [&](const std::string& spelled) -> std::string {
    return (project / profile::place_of_source(spelled).path).lexically_normal();
  };
  respell_sources(toolchain, given, respell, scratch / "respelled");
  return profile::admit(toolchain, scratch / "respelled", scratch);
}

}  // namespace

WatchedBuild exec_with_profile(const fs::path& project, const fs::path& store_root, RunRequest request,
                               const Strings& argv, audit::BuildOutput output) {
  if (!fs::is_regular_file(*request.profile) && store::Store::exists(store_root)) {
    const store::Store store(store_root, store::IfMissing::Fail);
    if (const auto id = find_generation(store, *request.profile)) {
      const store::Generation generation = load_generation(store, *id);
      if (generation.origin.options.contains("recipe")) inherit(generation, request);
    }
  }
  config::Config config = config::load_config(project, request.overrides, recipe_directory());
  const config::Settings& settings = config.recipe.settings;
  const Toolchain toolchain = find_toolchain(config.clang);
  check_options(toolchain, settings.llvm_options());
  const TemporaryDirectory scratch;
  const profile::Profile profile =
      fitted_to(project, open_profile(*request.profile, store_root, toolchain, scratch.path()), toolchain,
                scratch.path());

  // Always the same place, since a configured build remembers its compiler's path.
  store::Store store(store_root, store::IfMissing::Create);
  const FileLock in_use = store.lock(LockMode::Shared);
  const FileLock turn = FileLock::acquire(store.lock_path("exec"), LockMode::Exclusive, {});
  const auto machine = lock_machine(LockMode::Shared, {});
  const shim::TreeLayout tree{store.root() / "exec"};
  remove_tree(tree.root);
  fs::create_directory(tree.root);
  const fs::path file = tree.root / hash_file(profile.file).hex;
  fs::copy_file(profile.file, file);
  const OptionSet options = options_from(settings, ProfileUse{file, profile.kind}, toolchain, store, project);

  config.build.system = "command";
  buildsys::BuildSession session;
  Strings command = argv;
  if (output == audit::BuildOutput::ToStandardError)
    command.insert(command.begin(), {"/bin/sh", "-c", R"(exec "$@" >&2)", "sh"});
  const ProcessExit exit = buildsys::run_in_place({config.build,
                                                   toolchain,
                                                   options,
                                                   project,
                                                   tree,
                                                   shim_program(),
                                                   store.cache_directory(),
                                                   {},
                                                   {},
                                                   session},
                                                  command);
  return audit_commands(shim::read_commands(tree.commands()), exit, settings.allowed_mismatches, options.lto);
}

}  // namespace pgoloop::driver
