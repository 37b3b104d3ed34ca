// A profile's summary, as the bytes that it has in the binary file. llvm-profdata cannot be told to keep one.
#pragma once

#include "pgoloop/profile/profile.hpp"

namespace pgoloop::profile {

std::string read_summary(const Profile& profile);
// With one from a profile of the same kind.
void replace_summary(const Profile& profile, const std::string& summary);

}  // namespace pgoloop::profile
