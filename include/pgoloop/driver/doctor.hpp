#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgoloop/support/files.hpp"

namespace pgoloop::driver {

enum class Health { Ok, Optional, Broken };

struct Diagnosis {
  std::string name;
  Health health = Health::Ok;
  std::string detail;
  std::string fix;
};

// Tries things for real, in a temporary directory.
std::vector<Diagnosis> diagnose(const fs::path& project, const fs::path& store_root,
                                const std::optional<std::string>& clang);

}  // namespace pgoloop::driver
