// Decides whether the project has changed under a stage.
//
// A build is keyed on the names of the project's files, since a new file may be globbed or shadow
// a header, and depends on the content of those that it read. Hashing every file instead would
// rebuild for an edit to the README or the training data.
#pragma once

#include <map>
#include <set>

#include "pgoloop/buildsys/source_tree.hpp"
#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/access_watch.hpp"

namespace pgoloop::driver {

class ProjectFiles {
 public:
  // `data` are the workloads' inputs and other files that the job was given.
  ProjectFiles(store::Store& store, const fs::path& project, const Strings& ignore, std::set<fs::path> data);

  const buildsys::SourceTree& tree() const { return tree_; }
  const std::set<fs::path>& data() const { return data_; }
  const Hash& names() const { return names_; }

  // Of the file as it is now; a missing one has a hash too, and a folder's is of its names. Remembered until
  // forget().
  const Hash& hash(const fs::path& file);
  void forget() { hashes_.clear(); }

  bool unchanged(const std::vector<store::Dependency>& dependencies, const fs::path& build_directory);

  // `watched` is the project or the copy that the build ran in.
  std::vector<store::Dependency> build_dependencies(const FileAccesses& seen, const fs::path& watched,
                                                    const std::set<fs::path>& compiler_reads,
                                                    fs::file_time_type started);
  // What a workload read but did not write. Also records what it wrote in the project.
  std::vector<store::Dependency> workload_dependencies(const FileAccesses& seen,
                                                       const fs::path& build_directory,
                                                       fs::file_time_type started);

 private:
  bool is_workloads_own(const fs::path& relative) const;
  void record_byproducts(const store::Byproducts& found);

  store::Store& store_;
  buildsys::SourceTree tree_;
  std::set<fs::path> data_;
  store::Byproducts byproducts_;
  Hash names_;
  std::map<fs::path, Hash> hashes_;
};

// The file system's idea of the present, which lags the system clock.
fs::file_time_type file_system_now(const fs::path& directory);

}  // namespace pgoloop::driver
