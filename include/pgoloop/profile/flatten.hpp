#pragma once

#include "pgoloop/profile/profile.hpp"

namespace pgoloop::profile {

// A sample profile with each function's samples in one record, wherever they were taken.
Profile without_contexts(const Toolchain& toolchain, const Profile& profile, const fs::path& output);
// Of an instrumented profile.
Profile without_unreached(const Toolchain& toolchain, const Profile& profile, const fs::path& output);

}  // namespace pgoloop::profile
