#pragma once

#include "pgoloop/support/janitor.hpp"

namespace pgoloop::workflows {

// Copies a tree over another. Every file is first written beside its place, so a full disk or an interrupt
// changes none, and even a kill leaves each as the old file or the new one.
void place_tree(const fs::path& staging, const fs::path& destination, Janitor& janitor);

}  // namespace pgoloop::workflows
