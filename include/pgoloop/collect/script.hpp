// The workloads as a POSIX script, for a machine that has only a bundle. It packs a result: a flat
// archive of "manifest" and, for workload N, files named "N-server-..." and "N-command-...".
#pragma once

#include <set>

#include "pgoloop/collect/workload.hpp"

namespace pgoloop::collect {

struct ScriptPlan {
  std::string bundle_id;
  int round = 1;
  std::vector<Workload> workloads;
  std::string counter_pattern;  // for LLVM_PROFILE_FILE; empty: take samples
  Strings record_options;
  std::set<fs::path> library_directories;  // from the top of the bundle
};

std::string training_script(const ScriptPlan& plan);

// For variables such as PATH, the folders of an installed copy that go in front.
using SearchPaths = std::map<std::string, std::set<fs::path>>;
// installed.sh, which the training script needs for a workload that runs on the bundle's install/.
std::string installed_script(const SearchPaths& paths);

}  // namespace pgoloop::collect
