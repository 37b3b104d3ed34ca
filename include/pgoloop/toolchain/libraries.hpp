#pragma once

#include <map>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {

// What a binary asks of the loader.
struct DynamicSection {
  std::string soname;
  Strings needed;
  Strings rpath;    // searched first, also for the libraries of its libraries
  Strings runpath;  // searched after $LD_LIBRARY_PATH, and in place of any rpath
};

// Empty unless it is a 64-bit ELF file.
DynamicSection read_dynamic_section(const fs::path& binary);

// The shared libraries that a binary needs, directly or through others, and that are not the system's
// own under /lib and /usr/lib. Each is listed by the name that the loader asks for, with its real path.
// They are searched for in the loader's order, but nothing is loaded or run.
std::map<std::string, fs::path> private_libraries(const fs::path& binary);
// The system's own too.
std::map<std::string, fs::path> all_libraries(const fs::path& binary);

}  // namespace pgoloop
