#pragma once

#include "pgoloop/profile/profile.hpp"

namespace pgoloop::driver {

// A preinlined generation also keeps the flat profile that it was made from.
enum class ProfileForm { AsCompiled, Flat };

// The checked profile that FILE_OR_GEN names. A file of that name wins over a label.
profile::Profile open_profile(const std::string& file_or_generation, const fs::path& store_root,
                              const Toolchain& toolchain, const fs::path& scratch,
                              ProfileForm form = ProfileForm::AsCompiled);

// The toolchain of the project's configuration, for commands that only handle profiles.
Toolchain project_toolchain(const fs::path& project);

}  // namespace pgoloop::driver
