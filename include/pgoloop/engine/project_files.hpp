// Decides whether the project has changed under a stage.
//
// A build is keyed on the names of the project's files, since a new file may be globbed or shadow
// a header, and depends on the content of those that it read. Hashing every file instead would
// rebuild for an edit to the README or the training data.
#pragma once

#include <map>
#include <set>

#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/access_watch.hpp"

namespace pgoloop::engine {

// What a stage on another machine must know of the project, since it cannot open the store's database.
struct ProjectNotes {
  fs::path project;
  fs::path store_root;
  Strings ignore;

  void fields(auto& field) {
    field("project", project);
    field("store_root", store_root);
    field("ignore", ignore);
  }
};

class ProjectFiles {
 public:
  // Only for workload_dependencies(). The byproducts that it finds go into `stand_in`.
  ProjectFiles(store::Store& stand_in, const ProjectNotes& notes);
  ProjectNotes notes() const { return {tree_.root, store_root_, tree_.ignore}; }
  // After a workload has run on another machine.
  void take_in_workload(const store::Byproducts& found);

  // `data` are the workloads' inputs and other files that the job was given.
  ProjectFiles(store::Store& store, const fs::path& project, const Strings& ignore, std::set<fs::path> data);

  const source::SourceTree& tree() const { return tree_; }
  const fs::path& store_root() const { return store_root_; }
  const std::set<fs::path>& data() const { return data_; }
  const Strings& names() const { return names_; }

  // A file is read once, and again after a stage has run. A folder's hash is that of the names in it,
  // and a missing file has a hash of its own.
  const Hash& hash(const fs::path& file);

  // Those that are not as they were.
  Strings changed(const std::vector<store::Dependency>& dependencies, const fs::path& build_directory);

  // Whether it is there for readers or for training, so that a build which did not read it has no use for it.
  // Any other file may matter to Make by its time alone.
  bool is_aside(const fs::path& relative) const;

  // To call before a build, so that a file which it writes back unchanged is no edit.
  void hash_small_files();
  // `watched` is the project or the copy that the build ran in. `looked_at` are the paths that the compiler
  // read or missed.
  std::vector<store::Dependency> build_dependencies(const FileAccesses& seen, const fs::path& watched,
                                                    const std::set<fs::path>& looked_at,
                                                    fs::file_time_type started);
  // What a workload read but did not write. Also records what it wrote in the project, which is `own_writes`.
  std::vector<store::Dependency> workload_dependencies(const FileAccesses& seen,
                                                       const std::set<fs::path>& own_writes,
                                                       const fs::path& build_directory,
                                                       fs::file_time_type started);

 private:
  bool is_workloads_own(const fs::path& relative) const;
  Strings list_names() const;
  void record_byproducts(const store::Byproducts& found);

  store::Store& store_;
  fs::path store_root_;
  source::SourceTree tree_;
  std::set<fs::path> data_;
  store::Byproducts byproducts_;
  Strings names_;
  std::set<fs::path> read_by_workloads_;
  std::map<fs::path, Hash> hashes_;
};

// Notes that pgoloop has just written this file. Otherwise one in the project would count as a new source
// file, and every stage would run again.
void record_own_file(store::Store& store, const fs::path& project, const fs::path& file);

// The file system's idea of the present, which lags the system clock.
fs::file_time_type file_system_now(const fs::path& directory);

}  // namespace pgoloop::engine
