#include "pgoloop/engine/project_files.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "pgoloop/support/interrupt.hpp"

namespace pgoloop::engine {
namespace {

using store::Dependency;
using store::Place;

// Equal to no file's hash, so that the stage is never reused.
const Hash changed_meanwhile = {"changed while the stage ran"};

// In place of a byproduct's time, for pgoloop's own output, which is still being written.
constexpr std::int64_t any_time = 0;

Hash hash_of_listing(const fs::path& directory) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (!source::is_incidental(entry.path())) names.insert(entry.path().filename());
  }
  return hash_bytes(join({names.begin(), names.end()}, "/"));
}

std::int64_t modified_at(const fs::path& file) {
  std::error_code missing;
  return fs::last_write_time(file, missing).time_since_epoch().count();
}

// By the inode's change time, which no tool can set back.
bool changed_since(const fs::path& file, fs::file_time_type time) {
  struct stat status = {};
  if (::stat(file.c_str(), &status) != 0) return false;
  const auto changed =
      std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return changed > std::chrono::file_clock::to_sys(time).time_since_epoch();
}

}  // namespace

void record_own_file(store::Store& store, const fs::path& project, const fs::path& file) {
  if (const auto inside = relative_inside(fs::absolute(file).lexically_normal(), project))
    add_byproducts(store, {{*inside, {.created = true, .modified_at = modified_at(file)}}});
}

fs::file_time_type file_system_now(const fs::path& directory) {
  const TemporaryDirectory probe(directory);
  return fs::last_write_time(probe.path());
}

ProjectFiles::ProjectFiles(store::Store& store, const fs::path& project, const Strings& ignore,
                           std::set<fs::path> data)
    : store_(store),
      store_root_(store.root()),
      tree_(source::scan_tree(project, store.root(), ignore)),
      data_(std::move(data)),
      byproducts_(store::byproducts(store)) {
  // As in "pgoloop --json run > result.json".
  store::Byproducts own_output;
  for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    std::error_code closed;
    if (const auto inside = relative_inside(fs::read_symlink(stream, closed), project))
      own_output[*inside] = {true, any_time};
  }
  record_byproducts(own_output);
  names_ = list_names();
  for (const fs::path& file : files_read_by_workloads(store)) read_by_workloads_.insert(file);
}

ProjectFiles::ProjectFiles(store::Store& stand_in, const ProjectNotes& notes)
    : store_(stand_in),
      store_root_(notes.store_root),
      tree_(source::scan_tree(notes.project, notes.store_root, notes.ignore)) {}

void ProjectFiles::take_in_workload(const store::Byproducts& found) {
  hashes_.clear();
  record_byproducts(found);
}

Strings ProjectFiles::list_names() const {
  Strings names;
  for (const fs::path& file : tree_.files) {
    const auto byproduct = byproducts_.find(file);
    const bool generated =
        byproduct != byproducts_.end() && byproduct->second.created && is_workloads_own(file);
    if (generated || source::is_incidental(file) || (data_.contains(file) && !source::is_code(file)))
      continue;
    names.push_back(file);
  }
  for (const fs::path& link : tree_.links) {
    if (!source::is_incidental(link))
      names.push_back(link.string() + " -> " + fs::read_symlink(tree_.root / link).string());
  }
  return names;
}

void ProjectFiles::record_byproducts(const store::Byproducts& found) {
  if (found.empty()) return;
  add_byproducts(store_, found);
  byproducts_ = store::byproducts(store_);
}

const Hash& ProjectFiles::hash(const fs::path& file) {
  const auto [entry, is_new] = hashes_.try_emplace(file, Hash{"missing"});
  throw_if_interrupted();
  if (!is_new || ::access(file.c_str(), R_OK) != 0) return entry->second;
  if (fs::is_regular_file(file)) entry->second = hash_file(file);
  if (fs::is_directory(file)) entry->second = hash_of_listing(file);
  return entry->second;
}

bool ProjectFiles::is_workloads_own(const fs::path& relative) const {
  const auto found = byproducts_.find(relative);
  return found != byproducts_.end() && (found->second.modified_at == any_time ||
                                        found->second.modified_at == modified_at(tree_.root / relative));
}

bool ProjectFiles::is_aside(const fs::path& relative) const {
  if (source::is_code(relative)) return false;
  return source::is_document(relative) || data_.contains(relative) || read_by_workloads_.contains(relative);
}

Strings ProjectFiles::changed(const std::vector<Dependency>& dependencies, const fs::path& build_directory) {
  Strings paths;
  for (const Dependency& file : dependencies) {
    if (file.place == Place::Copied && (is_workloads_own(file.path) || is_aside(file.path))) continue;
    if (hash((file.place == Place::Build ? build_directory : tree_.root) / file.path) != file.hash)
      paths.push_back(file.path);
  }
  return paths;
}

void ProjectFiles::hash_small_files() {
  constexpr std::uintmax_t small_bytes = 1 << 20;
  hashes_.clear();
  for (const fs::path& file : tree_.files) {
    std::error_code gone;
    if (fs::file_size(tree_.root / file, gone) <= small_bytes) hash(tree_.root / file);
  }
}

std::vector<Dependency> ProjectFiles::build_dependencies(const FileAccesses& seen, const fs::path& watched,
                                                         const std::set<fs::path>& looked_at,
                                                         fs::file_time_type started) {
  const bool is_copy = watched != tree_.root;
  std::map<fs::path, Place> files;
  for (const fs::path& file : tree_.files) {
    const bool may_be_read = !seen.complete && !source::is_incidental(file) && !is_workloads_own(file);
    // Editors and indexers read files too, and inotify does not say who did. A build in a copy reaches an
    // original only by its absolute path, and no build reads pgoloop's own configuration.
    const bool may_be_others_read =
        is_copy ? source::is_document(file) || source::is_incidental(file) : file == "pgoloop.toml";
    const bool original_was_read = seen.read.contains(tree_.root / file) && !may_be_others_read;
    if (may_be_read || original_was_read || (is_copy && seen.read.contains(watched / file))) {
      files[file] = Place::Project;
    } else if (is_copy && seen.written.contains(watched / file) && is_aside(file)) {
      // The build made its own, which must not be refreshed from the project's.
      continue;
    } else if (is_copy && !source::is_incidental(file) && !fs::is_symlink(watched / file)) {
      files[file] = Place::Copied;
    }
  }
  // A read through a link is reported where its target is, which may be unwatched.
  for (const fs::path& link : tree_.links) {
    if (source::is_incidental(link) || data_.contains(link)) continue;
    std::error_code dangling;
    const fs::path target = fs::canonical(tree_.root / link, dangling);
    if (!fs::is_directory(target, dangling)) {
      files[link] = Place::Project;
    } else if (!relative_inside(target, tree_.root) && !relative_inside(tree_.root, target) &&
               !relative_inside(target, store_root_)) {
      const source::SourceTree linked = source::scan_tree(target);
      for (const fs::path& folder : linked.directories_under(link)) files[folder] = Place::Project;
      for (const fs::path& file : linked.files) {
        if (source::is_code(file)) files[link / file] = Place::Project;
      }
    }
  }
  for (const fs::path& file : looked_at) {
    if (relative_inside(file, store_root_)) continue;
    const auto inside = relative_inside(file, tree_.root);
    files[inside.value_or(file)] = inside ? Place::Project : Place::System;
  }

  const std::map<fs::path, Hash> before = std::exchange(hashes_, {});
  std::vector<Dependency> dependencies;
  for (const auto& [path, place] : files) {
    const fs::path file = tree_.root / path;
    const Hash& now = hash(file);
    const bool written_first =
        seen.complete && !is_copy && seen.written.contains(file) && !seen.written_after_read.contains(file);
    // After two writes it may have been otherwise in between, as when a branch is left and taken again.
    const bool written_back = seen.complete && seen.written.contains(file) &&
                              !seen.written_again.contains(file) && before.contains(file) &&
                              before.at(file) == now;
    const bool trustworthy = written_first || written_back || !changed_since(file, started);
    dependencies.push_back({place, path, trustworthy ? now : changed_meanwhile});
  }
  return dependencies;
}

std::vector<Dependency> ProjectFiles::workload_dependencies(const FileAccesses& seen,
                                                            const std::set<fs::path>& own_writes,
                                                            const fs::path& build_directory,
                                                            fs::file_time_type started) {
  hashes_.clear();
  // A file that was opened for writing, but left as it was, is an input too.
  const auto was_written = [&](const fs::path& file) {
    return seen.written.contains(file) && changed_since(file, started);
  };
  // A folder that it renamed brings its files along.
  const auto is_own = [&](fs::path file) {
    while (file.has_relative_path() && !own_writes.contains(file)) file = file.parent_path();
    return file.has_relative_path();
  };
  std::set<fs::path> opened = seen.read;
  opened.insert(seen.written.begin(), seen.written.end());
  std::vector<Dependency> dependencies;
  for (const fs::path& file : opened) {
    const auto built = relative_inside(file, build_directory);
    const fs::path path = built.value_or(file.lexically_relative(tree_.root));
    if (!fs::exists(file) || path == "pgoloop.toml") continue;
    if (was_written(file)) {
      const bool was_edited =
          !built && !is_own(file) && seen.read.contains(file) && !source::is_incidental(path);
      if (was_edited) dependencies.push_back({Place::Project, path, changed_meanwhile});
      continue;
    }
    // inotify does not see what another machine writes on a network file system.
    const bool was_edited_unseen =
        !built && !is_own(file) && changed_since(file, started) && fs::last_write_time(file) > started;
    dependencies.push_back(
        {built ? Place::Build : Place::Project, path, was_edited_unseen ? changed_meanwhile : hash(file)});
    // It may have gone through the whole folder.
    if (!built && path.has_parent_path())
      dependencies.push_back({Place::Project, path.parent_path(), hash(file.parent_path())});
  }

  // Scanned again, because new folders were not watched. Code is never a byproduct, since a build may read
  // it.
  store::Byproducts written;
  for (const fs::path& file : source::scan_tree(tree_.root, store_root_, tree_.ignore).files) {
    const bool created = !std::ranges::binary_search(tree_.files, file);
    if ((created || was_written(tree_.root / file)) && is_own(tree_.root / file) && !source::is_code(file)) {
      written[file] = {created, modified_at(tree_.root / file)};
    }
  }
  record_byproducts(written);
  return dependencies;
}

}  // namespace pgoloop::engine
