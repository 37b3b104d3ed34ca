// Keeps a process and its offspring from writing outside a few folders, with the kernel's Landlock. That
// needs no rights and no namespace, so it works for any user and in most containers.
#pragma once

#include <vector>

#include "pgoloop/support/files.hpp"

namespace pgoloop {

bool can_confine();

// For a forked child; it cannot be undone. `writable` are folders or files, and need not exist. False on
// failure.
bool confine_writes(const std::vector<fs::path>& writable);

}  // namespace pgoloop
