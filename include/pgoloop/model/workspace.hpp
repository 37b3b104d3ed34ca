#pragma once

#include "pgoloop/support/files.hpp"

namespace pgoloop {

// Where a command works. Both paths are absolute, and the store may not exist yet.
struct Workspace {
  fs::path project;
  fs::path store;
};

}  // namespace pgoloop
