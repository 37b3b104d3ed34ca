#pragma once

#include "pgoloop/store/store.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::driver {

struct InstallRequest {
  std::string generation;
  fs::path destination;
  Strings arguments;  // for the project's install step
};

struct Installed {
  store::GenerationId generation;
  Strings files;  // from the destination
  Strings optimized;
  Strings notes;
};

// Installs into a staging directory first, so that a refusal leaves the destination as it was.
Installed install_generation(const fs::path& project, const fs::path& store_root,
                             const InstallRequest& request);

}  // namespace pgoloop::driver
