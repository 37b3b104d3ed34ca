#include "pgoloop/driver/profile_source.hpp"

#include <fmt/core.h>

#include "pgoloop/config/config.hpp"
#include "pgoloop/driver/installation.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::driver {

profile::Profile open_profile(const std::string& name, const fs::path& store_root, const Toolchain& toolchain,
                              const fs::path& scratch, ProfileForm form) {
  if (fs::exists(name) && !fs::is_directory(name)) return profile::admit(toolchain, name, scratch);
  if (!store::Store::exists(store_root)) {
    throw bad_input(fmt::format("there is no profile file or generation '{}'", printable(name)),
                    "check the path");
  }
  const store::Store store(store_root, store::IfMissing::Fail);
  if ((contains(name, "/") || contains(name, ".")) && !find_generation(store, name)) {
    return profile::admit(toolchain, name, scratch);
  }
  const store::Generation generation = load_generation(store, resolve_generation(store, name));
  const auto& stored = generation.products.profile;
  if (!stored) {
    throw bad_input(fmt::format("generation {} ({}, {}) has no profile", number(generation.id),
                                generation.origin.recipe, generation.status),
                    "'pgoloop list' shows which generations have one");
  }
  const Hash hash = form == ProfileForm::Flat
                        ? Hash{generation.products.report.value("flat_profile_hash", stored->hash.hex)}
                        : stored->hash;
  const fs::path file = store.object_path(hash);
  if (!fs::exists(file) || hash_file(file) != hash) {
    throw bad_input(
        fmt::format("the profile of generation {} is damaged: {}", number(generation.id), display_path(file)),
        "train again with 'pgoloop run', or import an exported copy");
  }
  return {file, stored->kind};
}

Toolchain project_toolchain(const fs::path& project) {
  return find_toolchain(config::load_config(project, {}, recipe_directory()).clang);
}

}  // namespace pgoloop::driver
