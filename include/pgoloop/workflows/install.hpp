#pragma once

#include <functional>

#include "pgoloop/model/ids.hpp"
#include "pgoloop/model/workspace.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::workflows {

struct InstallRequest {
  std::string generation;
  fs::path destination;
  Strings arguments;  // for the project's install step
  // For what must be said before that step runs.
  std::function<void(const std::string&)> warn;
};

struct Installed {
  GenerationId generation;
  Strings files;  // from the destination
  Strings optimized;
  Strings notes;
};

// Installs into a staging directory first, so that a refusal leaves the destination as it was.
Installed install_generation(const Workspace& workspace, const InstallRequest& request);

}  // namespace pgoloop::workflows
