#include "pgoloop/workflows/naming.hpp"

#include <fmt/core.h>

#include "pgoloop/config/config.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::workflows {

FileOrGeneration file_or_generation(const Workspace& workspace, const std::string& name,
                                    std::string_view what) {
  if (fs::exists(name) && !fs::is_directory(name)) return fs::path(name);
  if (!store::Store::exists(workspace.store)) {
    throw bad_input(fmt::format("there is no {} or generation '{}'", what, printable(name)),
                    "check the path, or name the store with --store");
  }
  const store::Store store(workspace.store, store::IfMissing::Fail);
  const bool looks_like_a_path = contains(name, "/") || contains(name, ".");
  if (looks_like_a_path && !find_generation(store, name)) return fs::path(name);
  return load_generation(store, name);
}

profile::Profile profile_of(const Workspace& workspace, const store::Generation& generation,
                            ProfileForm form) {
  const std::optional<StoredProfile>& stored = generation.products.profile;
  if (!stored) {
    throw bad_input(fmt::format("generation {} ({}, {}) has no profile", number(generation.id),
                                generation.origin.recipe, name_of(generation.status)),
                    "'pgoloop list' shows which generations have one");
  }
  const std::optional<Hash>& flat = generation.products.report.flat_profile;
  const Hash hash = form == ProfileForm::Flat && flat ? *flat : stored->hash;
  const fs::path file = store::object_path(workspace.store, hash);
  if (!fs::exists(file) || hash_file(file) != hash) {
    throw bad_input(
        fmt::format("the profile of generation {} is damaged: {}", number(generation.id), display_path(file)),
        "train again with 'pgoloop run', or import an exported copy");
  }
  return {file, stored->kind};
}

profile::Profile open_profile(const Workspace& workspace, const FileOrGeneration& source,
                              const Toolchain& toolchain, const fs::path& scratch, ProfileForm form) {
  if (const auto* file = std::get_if<fs::path>(&source)) return profile::admit(toolchain, *file, scratch);
  return profile_of(workspace, std::get<store::Generation>(source), form);
}

const InlineRecord& inlines_of(const store::Generation& generation) {
  if (const auto& inlines = generation.products.report.inlines) return *inlines;
  throw bad_input(fmt::format("generation {} has no record of inline decisions", number(generation.id)),
                  "only an optimized build with record_inlines on has one");
}

Toolchain project_toolchain(const fs::path& project) {
  return find_toolchain(config::load_config(project).plan.clang);
}

}  // namespace pgoloop::workflows
