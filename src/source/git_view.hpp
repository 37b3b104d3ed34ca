#pragma once

#include "pgoloop/support/files.hpp"

namespace pgoloop::source {

// If `original` is the top of a git checkout, submodule or worktree, makes `copy` one that is at the same
// commit. Nothing that git does there changes the original.
void copy_git_view(const fs::path& original, const fs::path& copy);

}  // namespace pgoloop::source
