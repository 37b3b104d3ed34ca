// Tells a new store from a damaged one, and opens what cannot be written to for reading.
#include <SQLiteCpp/Backup.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <cerrno>

#include "pgoloop/store/cleanup.hpp"
#include "pgoloop/store/jobs.hpp"
#include "pgoloop/support/text.hpp"
#include "sql.hpp"

namespace pgoloop::store {
namespace {

constexpr int busy_milliseconds = 600'000;
const Strings subdirectories = {"objects", "locks", "stages", "tmp", "cache"};

bool holds_work(const fs::path& root) {
  const auto has_files = [&](const char* name) {
    return fs::is_directory(root / name) && !fs::is_empty(root / name);
  };
  // Other programs have a folder of objects too.
  const bool is_ours =
      fs::exists(root / "store.db") ||
      (fs::exists(root / "objects") && (fs::exists(root / "stages") || fs::exists(root / "locks")));
  return is_ours && (has_files("objects") || has_files("stages"));
}

// SQLite would take such a file for a new database, and gc would then find that nothing is in use.
void require_database(const fs::path& root) {
  constexpr std::uintmax_t smallest_page_bytes = 512;
  const fs::path file = root / "store.db";
  if (!holds_work(root) || (fs::exists(file) && fs::file_size(file) >= smallest_page_bytes)) return;
  throw damaged_database(root, fs::exists(file) ? "is empty, though the store has profiles or builds"
                                                : "is missing, though the store has profiles or builds");
}

// A copy of store.db that was taken without its log may be whole, and yet have no tables.
void require_tables(const Store& store) {
  if (Sql(store, "PRAGMA schema_version").first<int>() == 0 && holds_work(store.root()))
    throw damaged_database(store.root(), "is empty, though the store has profiles or builds");
}

void lay_out(const fs::path& root) {
  // The .gitignore below, and gc, would do harm in somebody else's directory.
  if (fs::exists(root) && !(fs::is_directory(root) && fs::is_empty(root)) && !Store::exists(root) &&
      !(fs::exists(root / "objects") && (fs::exists(root / "locks") || fs::is_empty(root / "objects")))) {
    throw bad_input(root.string() + " exists and is not a pgoloop store",
                    "give --store a new or empty directory");
  }
  for (const std::string& name : subdirectories) fs::create_directories(root / name);
  if (!fs::exists(root / ".gitignore")) replace_file(root / ".gitignore", "*\n");
}

void require_writable(const fs::path& root) {
  Strings parts = {"", "store.db", "store.db-wal", "store.db-shm"};
  append(parts, subdirectories);
  for (const std::string& part : parts) {
    if (::access((root / part).c_str(), W_OK) == 0 || errno == ENOENT || errno == ENOTDIR) continue;
    const bool is_denied = errno == EACCES;
    const Error error = os_error("write to the store at", (root / part).string());
    throw failure(error.what(),
                  is_denied ? "a team's store needs their group, the set-group-id bit, and 'umask 002' "
                              "for each of them; or name your own with --store"
                            : error.hint());
  }
}

std::string uri_of(const fs::path& file) {
  return "file:" + replace_all(replace_all(replace_all(file, "%", "%25"), "?", "%3f"), "#", "%23");
}

}  // namespace

bool Store::exists(const fs::path& root) {
  return fs::exists(root / "store.db") || holds_work(root);
}

Store::Store(fs::path root, Purpose purpose) : root_(std::move(root)), purpose_(purpose) {
  if (purpose != Purpose::Create && !exists(root_)) {
    throw bad_input("there is no store at " + root_.string(),
                    "run 'pgoloop run' first, or name the store with --store");
  }
  require_database(root_);
  try {
    open_to_change();
  } catch (const std::exception& exception) {
    if (purpose != Purpose::Read || as_error(exception).status() != ExitStatus::Failed) throw;
    open_to_read();
  }
  if (purpose == Purpose::Create) keep_reserve(root_);
}

Store::~Store() = default;

void Store::connect(const std::string& name, int flags) {
  database_.reset();
  // Each thread that reads has its own connection, and SQLite's lock costs a tenth of a long scan.
  if (purpose_ == Purpose::Read) flags |= SQLite::OPEN_NOMUTEX;
  try {
    database_ = std::make_unique<SQLite::Database>(name, flags, busy_milliseconds);
  } catch (const SQLite::Exception& error) {
    throw_in_plain_words(root_, error, errno);
  }
}

void Store::open_to_change() {
  require_writable(root_);
  lay_out(root_);
  const FileLock opening = FileLock::acquire(lock_path("open"), LockMode::Exclusive, {});
  const fs::path file = root_ / "store.db";
  // SQLite would not let the group write, whatever the umask.
  if (!fs::exists(file)) open_file(file, O_WRONLY | O_CREAT);
  connect(file, SQLite::OPEN_READWRITE);
  // Wiping the pages that gc frees would need as much room again in the log.
  execute("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF");
  require_tables(*this);
  migrate(*this);
  mark_dead_jobs(*this);
}

void Store::open_to_read() {
  is_read_only_ = true;
  database_.reset();
  // A reader would have to make the log's index. Without a log it can do as if nobody ever wrote.
  const fs::path log = root_ / "store.db-wal";
  const bool has_log = fs::exists(log) && !fs::is_empty(log);
  connect(uri_of(root_ / "store.db") + (has_log ? "" : "?immutable=1"),
          SQLite::OPEN_READONLY | SQLite::OPEN_URI);
  require_tables(*this);
  if (!needs_migration(*this)) return;

  const std::unique_ptr<SQLite::Database> original = std::move(database_);
  // With no name it is a temporary one.
  connect("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  in_plain_words(*this, [&] { return SQLite::Backup(*database_, *original).executeStep(); });
  migrate(*this);
  execute("PRAGMA query_only = ON");
}

}  // namespace pgoloop::store
