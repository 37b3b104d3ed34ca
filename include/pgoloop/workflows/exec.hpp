#pragma once

#include "pgoloop/workflows/audit.hpp"
#include "pgoloop/workflows/run.hpp"

namespace pgoloop::workflows {

struct ExecRequest {
  std::string profile;  // a file, or a generation, which brings its plan along
  config::Overrides overrides;
  Strings argv;
  audit::BuildOutput output = audit::BuildOutput::Inherited;
};

// Runs somebody else's build where it is, with the shim and a profile, and audits it.
WatchedBuild exec_with_profile(const Workspace& workspace, const ExecRequest& request,
                               const Observer& observer);

}  // namespace pgoloop::workflows
