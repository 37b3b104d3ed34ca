#pragma once

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {

// Shell patterns. One with a slash matches the whole path, and one without matches the file's name.
bool matches_any(const Strings& patterns, const fs::path& relative);
// Also true if a folder above it matches.
bool is_covered_by(const Strings& patterns, const fs::path& relative);

}  // namespace pgoloop
