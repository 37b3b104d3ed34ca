// The list of build systems, and the choice among them.
#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::buildsys {

std::unique_ptr<BuildSystem> autotools_system();
std::unique_ptr<BuildSystem> bazel_system();
std::unique_ptr<BuildSystem> cmake_system();
std::unique_ptr<BuildSystem> command_system();
std::unique_ptr<BuildSystem> make_system();
std::unique_ptr<BuildSystem> meson_system();

namespace {

void refuse_keys_without_effect(const BuildSettings& settings, const BuildSystem::Traits& traits) {
  const auto refuse = [&](const char* key) {
    throw bad_input(fmt::format("[build] {} does nothing for {}", key, traits.name), "remove it");
  };
  if (traits.takes_command == settings.command.empty())
    throw bad_input("[build] command and system = \"command\" go together", "set both, or only command");
  if (!traits.takes_preset && !settings.preset.empty()) refuse("preset");
  if (!traits.takes_prepare && !settings.prepare.empty()) refuse("prepare");
  if (!traits.takes_startup_args && !settings.startup_args.empty()) refuse("startup_args");
  if (traits.takes_guide) return;
  if (!settings.no_lto.empty()) refuse("no_lto");
  if (!settings.no_profile.empty()) refuse("no_profile");
  if (!settings.own_linker.empty()) refuse("own_linker");
  if (settings.file_macro != FileMacro::Relative) refuse("file_macro");
}

void require_program(const Strings& programs) {
  if (std::ranges::any_of(programs, [](const std::string& name) { return find_program(name).has_value(); }))
    return;
  throw bad_input(fmt::format("this project needs {}, which is not on PATH", programs.front()), "install it");
}

}  // namespace

std::vector<std::unique_ptr<BuildSystem>> all_systems() {
  std::vector<std::unique_ptr<BuildSystem>> systems;
  // Make comes late, since a Makefile beside another system's files is often a wrapper or a product.
  for (const auto make :
       {cmake_system, meson_system, autotools_system, make_system, bazel_system, command_system})
    systems.push_back(make());
  return systems;
}

Strings system_names() {
  Strings names;
  for (const auto& system : all_systems()) names.push_back(system->traits().name);
  return names;
}

std::unique_ptr<BuildSystem> system_named(const std::string& name) {
  return std::move(all_systems().at(index_of(name, system_names(), "build system")));
}

std::optional<std::string> detect_system(const fs::path& directory) {
  for (const auto& system : all_systems()) {
    if (system->is_used_in(directory)) return system->traits().name;
  }
  return std::nullopt;
}

BuildSettings resolve(BuildSettings settings, const fs::path& project) {
  const fs::path source = (project / settings.source).lexically_normal();
  if (!relative_inside(source, project) || !fs::is_directory(source)) {
    throw bad_input(
        fmt::format("[build] source: '{}' is not a folder in the project", settings.source.string()),
        "name a subfolder, and run pgoloop at the top of the project");
  }
  settings.source = source.lexically_relative(project);
  if (settings.system.empty())
    settings.system = settings.command.empty() ? detect_system(source).value_or("") : "command";
  if (settings.system.empty()) {
    throw bad_input(
        fmt::format("found no CMakeLists.txt, meson.build, configure, Makefile or Bazel workspace in {}",
                    source.string()),
        "run pgoloop in the project (or use -C), or set source or command under [build] in pgoloop.toml");
  }
  const std::unique_ptr<BuildSystem> system = system_named(settings.system);
  refuse_keys_without_effect(settings, system->traits());
  system->validate(settings, source);
  require_program(system->traits().programs);
  return settings;
}

}  // namespace pgoloop::buildsys
