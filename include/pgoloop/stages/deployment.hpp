// Where a workload finds a build: where it was made, in an installed copy, or in a copy that its `user` can
// read.
#pragma once

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/collect/account.hpp"
#include "pgoloop/stages/setup.hpp"

namespace pgoloop::stages {

// The tree that compiled `build`.
buildsys::BuildSite site_of(const Setup& setup, const Build& build, const Workplace& place);

// Files, each with the path of the output that it is.
using OutputCopies = std::map<fs::path, fs::path>;

// Installs under `root`. The install step gives the binaries as they were linked, or links them again, so
// those of `build` then take their place.
OutputCopies install_for_workload(const buildsys::BuildSite& site, const Build& build, const fs::path& root);

class Deployment {
 public:
  Deployment(const buildsys::BuildSite& site, const Build& build, const collect::Workload& workload);

  // With the site's log.
  const collect::WorkloadPlace& place() const { return place_; }
  const std::optional<collect::Account>& account() const { return account_; }

  // The folders that have outputs.
  std::vector<fs::path> folders() const;
  // The outputs of which a copy was read, or run.
  std::set<fs::path> opened(const FileAccesses& seen) const;

 private:
  void put_in_front(const std::string& variable, const fs::path& folder);
  void copy_what_is_out_of_reach(const buildsys::BuildSite& site, const Build& build,
                                 const collect::Workload& workload);

  std::optional<collect::Account> account_;
  TemporaryDirectory folder_;
  collect::WorkloadPlace place_;
  OutputCopies copies_;
};

}  // namespace pgoloop::stages
