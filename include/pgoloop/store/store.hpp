// The store: store.db, content-addressed objects/, and a directory per stage. A file is synced
// before the row that names it is written, and removed only after that row is gone.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "pgoloop/model/ids.hpp"
#include "pgoloop/support/error.hpp"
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
// Throws Damage unless the file is as it was stored.
fs::path checked_object(const fs::path& root, const Hash& hash);
inline fs::path damaged_directory(const fs::path& root) {
  return root / "damaged";
}
inline fs::path stage_directory(const fs::path& root, StageId stage) {
  return root / "stages" / std::to_string(number(stage));
}
inline fs::path stage_log(const fs::path& root, StageId stage) {
  return stage_directory(root, stage) / "log";
}

// A store that cannot be written to can still be opened to be read. Only Create makes one.
enum class Purpose { Read, Change, Create };

// SQLite found no room.
class DiskFull : public Error {
 public:
  explicit DiskFull(const fs::path& root)
      : Error(ExitStatus::Failed, "the disk of the store " + display_path(root) + " is full",
              "free some space, for example with 'pgoloop gc', and run the same command again") {}
};

class Store {
 public:
  // Migrates an older store, and marks the jobs of dead workers as interrupted.
  Store(fs::path root, Purpose purpose);
  ~Store();

  // Also if it has lost its database.
  static bool exists(const fs::path& root);

  bool is_read_only() const { return is_read_only_; }

  const fs::path& root() const { return root_; }
  fs::path stage_directory(StageId stage) const { return store::stage_directory(root_, stage); }
  fs::path stage_log(StageId stage) const { return store::stage_log(root_, stage); }
  fs::path cache_directory() const { return root_ / "cache"; }
  fs::path scratch_directory() const { return is_read_only_ ? fs::temp_directory_path() : root_ / "tmp"; }
  fs::path daemon_lock() const { return root_ / "daemon" / "lock"; }
  fs::path lock_path(const std::string& name) const { return root_ / "locks" / name; }

  // For naming it. Whatever reads an object takes checked_object().
  fs::path object_path(const Hash& hash) const { return store::object_path(root_, hash); }
  fs::path checked_object(const Hash& hash) const { return store::checked_object(root_, hash); }
  std::vector<fs::path> checked_objects(const std::vector<Hash>& hashes) const;
  Hash put_object(const fs::path& file);

  // Whatever adds to the store holds this shared; gc holds it exclusively.
  FileLock lock(LockMode mode, const std::function<void()>& on_wait = {}) const;

  // All of `work`, or none. May be nested.
  void transaction(const std::function<void()>& work);

  // For this module's own files.
  void execute(const std::string& statements) const;
  SQLite::Database& database() const { return *database_; }

 private:
  void open_to_change();
  void open_to_read();
  void connect(const std::string& name, int flags);

  fs::path root_;
  Purpose purpose_;
  bool is_read_only_ = false;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace pgoloop::store
