#include "pgoloop/buildsys/build_system.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/error.hpp"

namespace pgoloop::buildsys {

void BuildSystem::validate(const BuildSettings& settings, const fs::path& source) const {
  // The prepare command may be what makes the build file.
  if (is_used_in(source) || !settings.prepare.empty()) return;
  throw bad_input(fmt::format("there is no {} in {}", traits_.marker_files.back(), source.string()),
                  "check system and source under [build] in pgoloop.toml");
}

bool BuildSystem::is_used_in(const fs::path& directory) const {
  return std::ranges::any_of(traits_.marker_files,
                             [&](const std::string& name) { return fs::is_regular_file(directory / name); });
}

bool BuildSystem::builds_in_copy(const BuildSettings& settings) const {
  return traits_.in_tree || !settings.prepare.empty();
}

fs::path BuildSystem::source_directory(const BuildSite& site) const {
  const fs::path top = builds_in_copy(site.settings) ? site.tree.source() : site.project;
  return site.settings.source == "." ? top : top / site.settings.source;
}

fs::path BuildSystem::build_directory(const shim::TreeLayout& tree) const {
  return traits_.in_tree ? tree.source() : tree.build();
}

}  // namespace pgoloop::buildsys
