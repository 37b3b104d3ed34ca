#include "pgoloop/workflows/naming.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/config/config.hpp"
#include "pgoloop/stages/programs.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::workflows {

FileOrGeneration file_or_generation(const Workspace& workspace, const std::string& name,
                                    std::string_view what) {
  if (fs::exists(name) && !fs::is_directory(name)) return fs::path(name);
  if (!store::Store::exists(workspace.store)) {
    throw bad_input(fmt::format("there is no {} or generation '{}'", what, printable(name)),
                    "check the path, or name the store with --store");
  }
  const store::Store store(workspace.store, store::Purpose::Read);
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
  if (fault_of(file, hash)) {
    throw Damage(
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

std::optional<profile::Profile> profile_of_programs(const Workspace& workspace,
                                                    const FileOrGeneration& source, const Strings& patterns,
                                                    const Toolchain& toolchain, const fs::path& scratch) {
  const auto* generation = std::get_if<store::Generation>(&source);
  const auto is_stored = [&](const PartialProfile& part) {
    return fs::exists(store::object_path(workspace.store, part.hash));
  };
  if (generation == nullptr || !generation->products.report.program_profiles ||
      !std::ranges::all_of(*generation->products.report.program_profiles, is_stored)) {
    throw bad_input("a merged profile does not say which program a count is from",
                    "name a generation that was trained in this store");
  }
  const Report& report = generation->products.report;
  // The optimized build may have failed, but the outputs' paths are known from the training.
  std::vector<Binary> outputs = report.outputs;
  for (const Reach& reach : outputs.empty() ? report.reach.value() : std::vector<Reach>())
    outputs.push_back({.path = reach.path, .build_id = reach.path});
  const stages::Programs programs(patterns, outputs, [](const Binary&) { return DynamicSection(); });
  programs.require_outputs();
  std::vector<profile::WeightedProfile> parts;
  for (const PartialProfile& part : *report.program_profiles) {
    const auto output = std::ranges::find(outputs, part.binary, &Binary::path);
    if (output != outputs.end() && programs.is_named(*output))
      parts.push_back(
          {profile::identify(store::checked_object(workspace.store, part.hash)), part.weight, part.binary});
  }
  if (parts.empty()) return std::nullopt;
  return merge(toolchain, parts, scratch / "programs", profile::IfChecksumsDiffer::KeepFirst);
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
