// An audit's result is the JSON that is stored and printed (docs/audit.md).
#pragma once

#include <optional>

#include "pgoloop/audit/watch.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/json.hpp"
#include "pgoloop/toolchain/option_set.hpp"

namespace pgoloop::driver {

struct WatchedBuild {
  Json audit;
  std::optional<Error> error;
};

// Runs a build that sets its own flags.
WatchedBuild audit_build(const Strings& argv, const Strings& allowed, audit::BuildOutput output);

// For one that has run through the shim.
WatchedBuild audit_commands(const std::vector<shim::CommandRecord>& commands, const ProcessExit& exit,
                            const Strings& allowed, Lto lto);

// For the mismatches that were not allowed.
std::optional<Error> audit_refusal(const Json& audit);
std::string audit_summary(const Json& audit);
Strings audit_notes(const Json& audit);

}  // namespace pgoloop::driver
