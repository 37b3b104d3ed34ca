#include "pgoloop/workflows/install.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/buildsys/install.hpp"
#include "pgoloop/buildsys/seal.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/stages/post_link.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/workflows/sources.hpp"
#include "placement.hpp"

namespace pgoloop::workflows {
namespace {

// CMake and Meson install headers and data from the project itself.
void require_same_source(const store::Store& store, const store::Generation& generation,
                         const fs::path& project) {
  const SourceHashes sources = sources_of(store, generation);
  for (const auto& [file, hash] : sources) {
    if (!source::is_code(file) || is_as_built(sources, project, file)) continue;
    throw refusal(
        fmt::format(
            "{} has changed since generation {} was built, so the installed files would not fit each other",
            display_path(project / file), number(generation.id)),
        "check out its source, or build again with 'pgoloop run --profile'");
  }
}

// An install step may strip or link a program again where it lies, but a generation never changes.
class SavedOutputs {
 public:
  SavedOutputs(shim::TreeLayout tree, const store::GenerationProducts& products, fs::path folder)
      : tree_(std::move(tree)), products_(products), folder_(std::move(folder)) {
    fs::create_directory(folder_);
    for (const Binary& output : products_.report.outputs)
      fs::copy_file(*products_.build_directory / output.path, folder_ / output.hash.hex,
                    fs::copy_options::skip_existing);
  }
  SavedOutputs(const SavedOutputs&) = delete;

  ~SavedOutputs() {
    try {
      restore();
    } catch (const std::exception&) {
      // The next command that needs the program names the damage.
      return;
    }
  }

 private:
  void restore() const {
    std::optional<buildsys::Seal> seal;
    for (const Binary& output : products_.report.outputs) {
      const fs::path file = *products_.build_directory / output.path;
      if (!fault_of(file, output.hash)) continue;
      if (!seal) seal.emplace(tree_);
      fs::copy_file(folder_ / output.hash.hex, file, fs::copy_options::overwrite_existing);
    }
    if (seal) seal->accept_own_changes();
  }

  shim::TreeLayout tree_;
  const store::GenerationProducts& products_;
  fs::path folder_;
};

void inspect(const fs::path& staging, const store::Generation& generation, std::set<std::string> build_ids,
             Installed& installed) {
  std::set<fs::path> names;
  for (const Binary& output : generation.products.report.outputs) {
    build_ids.insert(output.build_id);
    names.insert(output.path.filename());
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging)) {
    if (entry.is_directory() && !entry.is_symlink()) continue;
    const std::string& file = installed.files.emplace_back(entry.path().lexically_relative(staging));
    if (entry.is_symlink()) continue;
    if (holds_only_bitcode(entry.path())) {
      throw refusal(
          file +
              " holds LLVM bitcode without machine code, which gcc and other versions of clang cannot link",
          R"(list it in fat_libraries under [build], or set lto = "fat" at the top of pgoloop.toml, and run again)");
    }
    const auto info = inspect_binary(entry.path());
    if (!info) continue;
    if (build_ids.contains(info->build_id)) {
      installed.optimized.push_back(file);
    } else if (names.contains(entry.path().filename())) {
      throw refusal("the install step gave another build of " + file + " than the optimized one",
                    "have it copy what was built, or set install under [build]");
    } else {
      installed.notes.push_back(file + " was not built by pgoloop");
    }
  }
  std::ranges::sort(installed.files);
  std::ranges::sort(installed.optimized);
  if (installed.files.empty())
    throw refusal("the install step put nothing into DESTDIR",
                  "give the project install rules that honour it, or set install under [build]");
}

// The install step copies what was linked, and may change its run path, so the rewritten binaries cannot
// simply take the place of its copies.
void repeat_post_link(const store::Store& store, const Plan& plan, const Report& report,
                      const fs::path& staging, Installed& installed) {
  const std::vector<const stages::PostLinkStep*> steps = stages::post_link_steps(plan);
  if (steps.empty()) return;
  const Toolchain toolchain = find_toolchain(plan.clang);
  const stages::Installation installation{.plan = plan,
                                          .report = report,
                                          .store = store,
                                          .tools = {toolchain, staging.parent_path() / "log"},
                                          .staging = staging};
  for (const std::string& file : installed.optimized) {
    for (const stages::PostLinkStep* step : steps)
      append(installed.files, step->repeat(installation, staging / file));
  }
}

}  // namespace

Installed install_generation(const Workspace& workspace, const InstallRequest& request) {
  const config::Config config = config::load_config(workspace.project);
  const store::Store store(workspace.store, store::Purpose::Change);
  const FileLock in_use = store.lock(LockMode::Shared);
  const store::Generation generation = load_generation(store, request.generation);
  const store::GenerationProducts& products = generation.products;
  const shim::TreeLayout tree{products.build_stage ? store.stage_directory(*products.build_stage)
                                                   : fs::path()};
  if (!generation.succeeded() || !products.build_stage || !fs::exists(tree.commands())) {
    throw bad_input(
        fmt::format("generation {} has no successful build tree in this store", number(generation.id)),
        fmt::format("make one with 'pgoloop run --profile {}'", number(generation.id)));
  }
  const Plan plan = config::plan_of(generation, config.plan).value();
  const std::unique_ptr<buildsys::BuildSystem> system = buildsys::system_named(plan.build.system);
  if (!system->builds_in_copy(plan.build)) {
    require_same_source(store, generation, workspace.project);
    // The tree leads to the checkout that was built, which need not be this one.
    if (fs::exists(tree.source()) && !fs::equivalent(tree.source(), workspace.project))
      require_same_source(store, generation, fs::canonical(tree.source()));
  }
  require_intact(*products.build_directory, products.report.outputs);
  buildsys::require_same_file_names(tree, store.root(), ignored_files(plan.build, workspace.project));

  const auto machine = lock_machine(LockMode::Shared, {});
  defer_interrupts();
  Janitor janitor;
  // Not in the store, whose path may have spaces: few install rules quote DESTDIR.
  const TemporaryDirectory scratch;
  janitor.remove_later(fs::absolute(scratch.path()));
  const fs::path staging = scratch.path() / "root";
  fs::create_directory(staging);
  const buildsys::BuildSite site{.settings = plan.build,
                                 .host = config.host,
                                 .project = workspace.project,
                                 .tree = tree,
                                 .log = scratch.path() / "log"};
  if (const auto warning = buildsys::unconfined_install_warning()) request.warn(*warning);
  const SavedOutputs saved(tree, products, scratch.path() / "outputs");
  const std::set<std::string> linked =
      buildsys::run_install(site, *system, *products.build_directory, staging, request.arguments);
  Installed installed{generation.id};
  inspect(staging, generation, linked, installed);
  repeat_post_link(store, plan, products.report, staging, installed);
  place_tree(staging, request.destination, janitor);
  return installed;
}

}  // namespace pgoloop::workflows
