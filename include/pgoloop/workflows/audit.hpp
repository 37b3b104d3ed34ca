// Audits of builds that somebody else drives (docs/audit.md).
#pragma once

#include "pgoloop/audit/watch.hpp"
#include "pgoloop/model/audit.hpp"
#include "pgoloop/toolchain/option_set.hpp"

namespace pgoloop::workflows {

struct WatchedBuild {
  Audit audit;
  std::optional<Error> error;
};

// Runs a build that sets its own flags.
WatchedBuild audit_build(const Strings& argv, const Strings& allowed, audit::BuildOutput output);

// For one that has run through the shim.
WatchedBuild audit_commands(const std::vector<shim::CommandRecord>& commands, const ProcessExit& exit,
                            const Strings& allowed, Lto lto);

}  // namespace pgoloop::workflows
