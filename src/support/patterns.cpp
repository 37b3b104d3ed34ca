#include "pgoloop/support/patterns.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace pgoloop {

bool matches_any(const Strings& patterns, const fs::path& relative) {
  return std::ranges::any_of(patterns, [&](std::string pattern) {
    if (pattern.ends_with('/')) pattern.pop_back();
    const fs::path subject = contains(pattern, "/") ? relative : relative.filename();
    if (pattern.starts_with("./") || pattern.starts_with('/')) pattern.erase(0, pattern.find('/') + 1);
    return ::fnmatch(pattern.c_str(), subject.c_str(), 0) == 0;
  });
}

bool is_covered_by(const Strings& patterns, const fs::path& relative) {
  for (fs::path part = relative; part.has_relative_path(); part = part.parent_path()) {
    if (matches_any(patterns, part)) return true;
  }
  return false;
}

}  // namespace pgoloop
