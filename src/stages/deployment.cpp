#include "pgoloop/stages/deployment.hpp"

#include <fmt/core.h>

#include "pgoloop/buildsys/install.hpp"
#include "portable.hpp"

namespace pgoloop::stages {
namespace {

void replace_program(const fs::path& file, const fs::path& with) {
  fs::remove(file);
  fs::copy_file(with, file);
}

}  // namespace

buildsys::BuildSite site_of(const Setup& setup, const Build& build, const Workplace& place) {
  return {.settings = setup.plan.build,
          .host = setup.host,
          .project = setup.project(),
          .tree = {store::stage_directory(setup.files.store_root(), build.tree())},
          .log = place.log,
          .tick = place.tick};
}

OutputCopies install_for_workload(const buildsys::BuildSite& site, const Build& build, const fs::path& root) {
  const std::unique_ptr<buildsys::BuildSystem> system = buildsys::system_named(site.settings.system);
  const fs::path linked = system->build_directory(site.tree);
  std::map<std::string, const Binary*> by_linked_id;
  std::map<fs::path, const Binary*> by_name;
  for (const Binary& output : build.binaries) {
    if (const auto info = inspect_binary(linked / output.path)) by_linked_id.emplace(info->build_id, &output);
    by_name.emplace(output.path.filename(), &output);
  }

  fs::create_directories(root);
  const std::set<std::string> linked_ids = buildsys::run_install(site, *system, linked, root, {});
  OutputCopies copies;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    const auto info = fs::is_regular_file(entry.symlink_status()) ? inspect_binary(entry) : std::nullopt;
    if (!info) continue;
    const fs::path name = entry.path().filename();
    if (by_linked_id.contains(info->build_id)) {
      copies[entry] = by_linked_id.at(info->build_id)->path;
    } else if (linked_ids.contains(info->build_id) && by_name.contains(name)) {
      copies[entry] = by_name.at(name)->path;
    }
  }
  if (copies.empty()) {
    throw refusal("a workload has install = true, but the install step put no output into DESTDIR",
                  "give the project install rules that honour it, or set install under [build]");
  }
  for (const auto& [file, output] : copies) {
    const bool is_as_linked = by_linked_id.contains(inspect_binary(file)->build_id);
    if (!is_as_linked || build.directory != linked) replace_program(file, build.directory / output);
  }
  return copies;
}

Deployment::Deployment(const buildsys::BuildSite& site, const Build& build, const collect::Workload& workload)
    : account_(collect::account_for(workload.user)),
      folder_(temporary_root(account_)),
      place_{.directory = site.project,
             .environment = {{"PGOLOOP_BUILD", build.directory}},
             .log = site.log,
             .tick = site.tick} {
  for (const Binary& output : build.binaries) copies_[build.file_of(output)] = output.path;
  if (account_) copy_what_is_out_of_reach(site, build, workload);
  if (workload.install) {
    const fs::path root = folder_.path() / "install";
    copies_.merge(install_for_workload(site, build, root));
    place_.environment["PGOLOOP_INSTALL"] = root;
    for (const auto& [variable, folders] : search_paths_in(root)) {
      for (const fs::path& folder : std::views::reverse(folders)) put_in_front(variable, root / folder);
    }
  }
  if (account_) account_->take(folder_.path());
}

void Deployment::put_in_front(const std::string& variable, const fs::path& folder) {
  std::optional<std::string>& value = place_.environment[variable];
  const std::string rest = value.value_or(environment_value(variable.c_str()));
  value = rest.empty() ? folder.string() : folder.string() + ":" + rest;
}

// The project and the store keep their permissions, which may be all that guards them.
void Deployment::copy_what_is_out_of_reach(const buildsys::BuildSite& site, const Build& build,
                                           const collect::Workload& workload) {
  const fs::path& folder = folder_.path();
  const bool reaches_project = account_->can_use(site.project);
  const bool reaches_build =
      account_->can_use(build.directory) && account_->can_use(build.file_of(build.binaries.front()));
  if (reaches_project && reaches_build) return;

  if (!reaches_build) {
    copy_programs(build, folder);
    for (const Binary& output : build.binaries) copies_[folder / "build" / output.path] = output.path;
    place_.environment["PGOLOOP_BUILD"] = folder / "build";
    if (fs::exists(folder / "lib")) put_in_front("LD_LIBRARY_PATH", folder / "lib");
  }
  std::vector<fs::path> inputs = declared_inputs(workload, site.project);
  std::erase_if(inputs, [&](const fs::path& input) {
    return input.is_absolute() || !relative_inside((site.project / input).lexically_normal(), site.project);
  });
  const bool built_in_copy = buildsys::system_named(site.settings.system)->builds_in_copy(site.settings);
  copy_inputs(inputs, site.project, built_in_copy && !reaches_build, folder);
  if (!reaches_project) place_.directory = folder / "project";
  place_.advice = [name = account_->name, hidden = reaches_project ? build.directory : site.project] {
    return fmt::format(
        "; {} cannot read {}, so it got copies of the outputs and of the files in inputs, and no others",
        name, hidden.string());
  };
}

std::vector<fs::path> Deployment::folders() const {
  std::set<fs::path> folders;
  for (const auto& [file, output] : copies_) folders.insert(file.parent_path());
  return {folders.begin(), folders.end()};
}

std::set<fs::path> Deployment::opened(const FileAccesses& seen) const {
  std::set<fs::path> outputs;
  for (const auto& [file, output] : copies_) {
    if (seen.read.contains(file)) outputs.insert(output);
  }
  return outputs;
}

}  // namespace pgoloop::stages
