#include "pgoloop/store/store.hpp"

#include <sqlite3.h>

#include "sql.hpp"

namespace pgoloop::store {

fs::path checked_object(const fs::path& root, const Hash& hash) {
  require_intact(object_path(root, hash), hash);
  return object_path(root, hash);
}

std::vector<fs::path> Store::checked_objects(const std::vector<Hash>& hashes) const {
  std::vector<fs::path> paths;
  for (const Hash& hash : hashes) paths.push_back(checked_object(hash));
  return paths;
}

Hash Store::put_object(const fs::path& file) {
  // The copy is what gets hashed, in case the original is still being written.
  const TemporaryDirectory scratch(scratch_directory());
  const fs::path copy = scratch.path() / "object";
  fs::copy_file(file, copy);
  fs::permissions(copy, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
  Hash hash = hash_file(copy);
  if (!fault_of(object_path(hash), hash)) return hash;
  sync_path(copy);
  fs::rename(copy, object_path(hash));
  sync_path(root_ / "objects");
  return hash;
}

FileLock Store::lock(LockMode mode, const std::function<void()>& on_wait) const {
  if (is_read_only_ && !fs::exists(lock_path("store"))) return {};
  return FileLock::acquire(lock_path("store"), mode, on_wait);
}

void Store::execute(const std::string& statements) const {
  in_plain_words(*this, [&] { return database_->exec(statements); });
}

void Store::transaction(const std::function<void()>& work) {
  if (sqlite3_get_autocommit(database_->getHandle()) == 0) return work();
  // IMMEDIATE, because a reader that turns writer fails instead of waiting.
  execute("BEGIN IMMEDIATE");
  try {
    work();
    execute("COMMIT");
  } catch (...) {
    sqlite3_exec(database_->getHandle(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace pgoloop::store
