// Bazel's next build overwrites its last, so what a generation needs is copied out: bazel-bin to
// the tree's build/, and what the audit reads of the execution root to its source/.
#pragma once

#include "bazel_actions.hpp"
#include "pgoloop/buildsys/build_system.hpp"

namespace pgoloop::buildsys {

// Also writes the tree's logs, as the shim would have. Gives notes.
Strings keep_results(const BuildRequest& request, const fs::path& execution_root,
                     const std::vector<BazelAction>& actions, const Strings& wanted_files);

}  // namespace pgoloop::buildsys
