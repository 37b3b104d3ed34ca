// Copies of what a workload needs, for a machine or an account that cannot get at the originals:
//
//   build/    the outputs, and the links to them
//   lib/      their libraries other than the system's, by the names that the loader asks for
//   project/  the workload's inputs
#pragma once

#include "pgoloop/collect/script.hpp"
#include "pgoloop/model/build.hpp"

namespace pgoloop::stages {

void copy_programs(const Build& build, const fs::path& folder);
// `inputs` are in the project. A build that ran in a copy of the project gets links to them too.
void copy_inputs(const std::vector<fs::path>& inputs, const fs::path& project, bool built_in_copy,
                 const fs::path& folder);

// From `root`, the folders of an installed copy that have programs or libraries.
collect::SearchPaths search_paths_in(const fs::path& root);

}  // namespace pgoloop::stages
