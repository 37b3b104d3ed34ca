// Gzipped tar files.
#pragma once

#include "pgoloop/support/files.hpp"

namespace pgoloop {

constexpr std::uintmax_t max_unpacked_bytes = std::uintmax_t{64} << 30;

void pack_directory(const fs::path& directory, const fs::path& archive);
// For an archive from outside: it must be whole, and hold only plain files with plain names, in no
// folder. Anything else is bad input about a `what`, and nothing is unpacked.
void unpack_flat(const fs::path& archive, const fs::path& directory, std::string_view what);

}  // namespace pgoloop
