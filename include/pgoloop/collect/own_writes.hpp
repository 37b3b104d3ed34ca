// Tells the files that a workload writes in the project from those that somebody else saves meanwhile.
#pragma once

#include <set>

#include "pgoloop/collect/account.hpp"

namespace pgoloop::collect {

class OwnWrites {
 public:
  OwnWrites(const fs::path& project, const std::optional<Account>& account);

  // For each of the workload's commands.
  Environment environment() const;
  // Absolute paths.
  std::set<fs::path> files() const;

 private:
  fs::path list() const { return folder_.path() / "written"; }
  fs::path library() const { return folder_.path() / "marker.so"; }

  fs::path project_;
  TemporaryDirectory folder_;
};

}  // namespace pgoloop::collect
