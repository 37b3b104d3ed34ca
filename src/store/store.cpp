#include <fmt/core.h>
#include <sqlite3.h>

#include "pgoloop/store/jobs.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/text.hpp"
#include "sql.hpp"

namespace pgoloop::store {
namespace {

constexpr int busy_milliseconds = 600'000;
const Strings subdirectories = {"objects", "locks", "stages", "tmp", "cache"};

void lay_out(const fs::path& root) {
  // The .gitignore below, and gc, would do harm in somebody else's directory.
  if (fs::exists(root) && !(fs::is_directory(root) && fs::is_empty(root)) && !Store::exists(root) &&
      !(fs::exists(root / "objects") && (fs::exists(root / "locks") || fs::is_empty(root / "objects")))) {
    throw bad_input(root.string() + " exists and is not a pgoloop store",
                    "give --store a new or empty directory");
  }
  for (const std::string& name : subdirectories) fs::create_directories(root / name);
  if (!fs::exists(root / ".gitignore")) write_file(root / ".gitignore", "*\n");
}

}  // namespace

bool Store::exists(const fs::path& root) {
  return fs::exists(root / "store.db");
}

Store::Store(fs::path root, IfMissing if_missing) : root_(std::move(root)) {
  if (if_missing == IfMissing::Fail && !exists(root_)) {
    throw bad_input("there is no store at " + root_.string(),
                    "run 'pgoloop run' first, or name the store with --store");
  }
  lay_out(root_);
  const FileLock opening = FileLock::acquire(lock_path("open"), LockMode::Exclusive, {});
  const std::string file = root_ / "store.db";
  try {
    database_ = std::make_unique<SQLite::Database>(file, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                                   busy_milliseconds);
    database_->exec("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL");
    migrate(*this);
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() != SQLITE_NOTADB && error.getErrorCode() != SQLITE_CORRUPT) throw;
    throw bad_input(fmt::format("cannot open {}: {}", file, error.what()),
                    "restore it from a backup, or move the store away and start a new one");
  }
  mark_dead_jobs(*this);
}

Store::~Store() = default;

std::vector<fs::path> Store::object_paths(const std::vector<Hash>& hashes) const {
  std::vector<fs::path> paths;
  for (const Hash& hash : hashes) paths.push_back(object_path(hash));
  return paths;
}

Hash Store::put_object(const fs::path& file) {
  // The copy is what gets hashed, in case the original is still being written.
  const TemporaryDirectory scratch(scratch_directory());
  const fs::path copy = scratch.path() / "object";
  fs::copy_file(file, copy);
  fs::permissions(copy, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
  Hash hash = hash_file(copy);
  if (fs::exists(object_path(hash)) && hash_file(object_path(hash)) == hash) return hash;
  sync_path(copy);
  fs::rename(copy, object_path(hash));
  sync_path(root_ / "objects");
  return hash;
}

FileLock Store::lock(LockMode mode, const std::function<void()>& on_wait) const {
  return FileLock::acquire(lock_path("store"), mode, on_wait);
}

void Store::transaction(const std::function<void()>& work) {
  if (sqlite3_get_autocommit(database_->getHandle()) == 0) return work();
  // IMMEDIATE, because a reader that turns writer fails instead of waiting.
  database_->exec("BEGIN IMMEDIATE");
  try {
    work();
    database_->exec("COMMIT");
  } catch (...) {
    sqlite3_exec(database_->getHandle(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace pgoloop::store
