#include "pgoloop/driver/install.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/buildsys/install.hpp"
#include "pgoloop/buildsys/source_tree.hpp"
#include "pgoloop/driver/installation.hpp"
#include "pgoloop/driver/run.hpp"
#include "sources.hpp"

namespace pgoloop::driver {
namespace {

// The build as it was made, with today's `env` and `install`, which are not recorded.
buildsys::BuildSettings settings_of(const store::Generation& generation, buildsys::BuildSettings settings) {
  const Json& build = generation.origin.options.at("build");
  settings.system = build.at("system");
  settings.source = build.at("source").get<std::string>();
  settings.preset = build.at("preset");
  settings.prepare = build.at("prepare");
  settings.args = build.at("args");
  settings.build_args = build.at("build_args");
  return settings;
}

// CMake and Meson install headers and data from the project itself.
void require_same_source(const store::Store& store, const store::Generation& generation,
                         const fs::path& project) {
  const SourceHashes sources = sources_of(store, generation);
  for (const auto& [file, hash] : sources) {
    if (!buildsys::is_code(file) || is_as_built(sources, project, file)) continue;
    throw refusal(
        fmt::format(
            "{} has changed since generation {} was built, so the installed files would not fit each other",
            file, number(generation.id)),
        "check out its source, or build again with 'pgoloop run --profile'");
  }
}

void inspect(const fs::path& staging, const store::Generation& generation, std::set<std::string> build_ids,
             Installed& installed) {
  std::set<fs::path> names;
  for (const Json& output : generation.products.report.at("outputs")) {
    build_ids.insert(output.at("build_id").get<std::string>());
    names.insert(fs::path(output.at("path").get<std::string>()).filename());
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging)) {
    if (entry.is_directory() && !entry.is_symlink()) continue;
    const std::string& file = installed.files.emplace_back(entry.path().lexically_relative(staging));
    if (entry.is_symlink()) continue;
    if (holds_only_bitcode(entry.path())) {
      throw refusal(
          file +
              " holds LLVM bitcode without machine code, which gcc and other versions of clang cannot link",
          "set lto = \"fat\" at the top of pgoloop.toml, and run again");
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

// The install step knows only what was linked, and may have changed its run path.
void repeat_post_link(const store::Store& store, const store::Generation& generation, const fs::path& staging,
                      Installed& installed) {
  const Json& options = generation.origin.options;
  const Json rewritten = generation.products.report.value("bolt", Json::array());
  if (rewritten.empty() && options.at("strip") == false) return;
  const Toolchain toolchain = find_toolchain(generation.origin.toolchain.at("clang").get<std::string>());
  const PostLink tools{toolchain, staging.parent_path() / "log"};
  for (const std::string& file : installed.optimized) {
    const std::string linked = inspect_binary(staging / file)->build_id;
    const auto counts = std::ranges::find_if(
        rewritten, [&](const Json& binary) { return binary.at("linked_build_id") == linked; });
    if (counts != rewritten.end())
      tools.reorder(staging / file, store.object_path({counts->at("counts")}),
                    options.at("bolt").at("options"));
    if (options.at("strip") == false || function_sizes(staging / file).empty()) continue;
    const std::string id = inspect_binary(staging / file)->build_id;
    tools.strip(staging / file,
                staging / installed.files.emplace_back(fmt::format("usr/lib/debug/.build-id/{}/{}.debug",
                                                                   id.substr(0, 2), id.substr(2))));
  }
}

void copy_over(const fs::path& staging, const fs::path& destination) {
  fs::create_directories(destination);
  std::map<fs::path, fs::perms> created;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging)) {
    const fs::path place = destination / entry.path().lexically_relative(staging);
    if (entry.is_directory() && !entry.is_symlink()) {
      if (fs::create_directories(place)) created[place] = entry.status().permissions();
      continue;
    }
    fs::remove(place);
    fs::copy(entry, place, fs::copy_options::copy_symlinks);
  }
  // Last, since they may forbid writing.
  for (const auto& [directory, permissions] : created) fs::permissions(directory, permissions);
}

}  // namespace

Installed install_generation(const fs::path& project, const fs::path& store_root,
                             const InstallRequest& request) {
  const config::Config config = config::load_config(project, {}, recipe_directory());
  const store::Store store(store_root, store::IfMissing::Fail);
  const FileLock in_use = store.lock(LockMode::Shared);
  const store::Generation generation = load_generation(store, resolve_generation(store, request.generation));
  const store::GenerationProducts& products = generation.products;
  const shim::TreeLayout tree{products.build_stage ? store.stage_directory(*products.build_stage)
                                                   : fs::path()};
  if (!generation.succeeded() || !products.build_stage || !fs::exists(tree.commands())) {
    throw bad_input(
        fmt::format("generation {} has no successful build tree in this store", number(generation.id)),
        fmt::format("make one with 'pgoloop run --profile {}'", number(generation.id)));
  }
  const buildsys::BuildSettings settings = settings_of(generation, config.build);
  if (!builds_in_copy(settings)) require_same_source(store, generation, project);

  const FileLock turn = FileLock::acquire(
      store.lock_path(fmt::format("install-{}", number(*products.build_stage))), LockMode::Exclusive, {});
  const auto machine = lock_machine(LockMode::Shared, {});
  // Not in the store, whose path may have spaces: few install rules quote DESTDIR.
  const TemporaryDirectory scratch;
  const fs::path staging = scratch.path() / "root";
  fs::create_directory(staging);
  buildsys::BuildSession session;
  const std::set<std::string> linked =
      buildsys::run_install({settings, {}, {}, project, tree, {}, {}, scratch.path() / "log", {}, session},
                            *products.build_directory, staging, request.arguments);
  Installed installed{generation.id};
  inspect(staging, generation, linked, installed);
  repeat_post_link(store, generation, staging, installed);
  copy_over(staging, request.destination);
  return installed;
}

}  // namespace pgoloop::driver
