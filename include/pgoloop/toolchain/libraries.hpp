#pragma once

#include <map>

#include "pgoloop/support/files.hpp"

namespace pgoloop {

// The shared libraries that a binary needs, directly or through others, and that are not the system's
// own under /lib and /usr/lib. Each is listed by the name that the loader asks for, with its real path.
// They are searched for in the loader's order, but nothing is loaded or run.
std::map<std::string, fs::path> private_libraries(const fs::path& binary);

}  // namespace pgoloop
