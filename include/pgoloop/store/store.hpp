// The store: store.db, content-addressed objects/, and a directory per stage. A file is synced
// before the row that names it is written, and removed only after that row is gone.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "pgoloop/model/ids.hpp"
#include "pgoloop/support/file_lock.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/hash.hpp"

namespace SQLite {
class Database;
}

namespace pgoloop::store {

inline fs::path object_path(const fs::path& root, const Hash& hash) {
  return root / "objects" / hash.hex;
}
inline fs::path stage_log(const fs::path& root, StageId stage) {
  return root / "stages" / std::to_string(number(stage)) / "log";
}

enum class IfMissing { Create, Fail };

class Store {
 public:
  // Migrates an older store, and marks the jobs of dead workers as interrupted.
  Store(fs::path root, IfMissing if_missing);
  ~Store();

  static bool exists(const fs::path& root);

  const fs::path& root() const { return root_; }
  fs::path stage_directory(StageId stage) const { return stage_log(stage).parent_path(); }
  fs::path stage_log(StageId stage) const { return store::stage_log(root_, stage); }
  fs::path cache_directory() const { return root_ / "cache"; }
  fs::path scratch_directory() const { return root_ / "tmp"; }
  fs::path daemon_lock() const { return root_ / "daemon" / "lock"; }
  fs::path lock_path(const std::string& name) const { return root_ / "locks" / name; }

  fs::path object_path(const Hash& hash) const { return store::object_path(root_, hash); }
  std::vector<fs::path> object_paths(const std::vector<Hash>& hashes) const;
  Hash put_object(const fs::path& file);

  // Whatever adds to the store holds this shared; gc holds it exclusively.
  FileLock lock(LockMode mode, const std::function<void()>& on_wait = {}) const;

  // All of `work`, or none. May be nested.
  void transaction(const std::function<void()>& work);

  // For this module's own files.
  SQLite::Database& database() const { return *database_; }

 private:
  fs::path root_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace pgoloop::store
