// Applies the settings under [runtime] to the build that is shipped, and holds it to their rules.
#pragma once

#include "pgoloop/model/build.hpp"
#include "pgoloop/model/plan.hpp"
#include "pgoloop/reference/verification.hpp"
#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::stages {

// Refuses what could only fail after a build.
void check_runtime(const Plan& plan, const Toolchain& toolchain);
void add_runtime(OptionSet& options, const Plan& plan, const Toolchain& toolchain);

// Any build of the project shows this.
void require_safe_runtime(const RuntimeSettings& settings, const Build& build);
// For a build with the settings: they are safe, and have their effect.
void require_sound_runtime(const RuntimeSettings& settings, const Build& build);
void require_sound_runtime(const RuntimeSettings& settings, const std::vector<shim::CommandRecord>& commands);

// Allows the differences from the reference that the settings are meant to make.
void explain_by_runtime(const RuntimeSettings& settings, const Build& build,
                        std::vector<reference::Difference>& differences);

}  // namespace pgoloop::stages
