#include "sql.hpp"
#include "pgoloop/support/text.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cerrno>
#include <cstring>

namespace pgoloop::store {

Damage damaged_database(const fs::path& root, const std::string& what) {
  return Damage(fmt::format("{} {}", display_path(root / "store.db"), what),
                "restore it from a backup; or 'pgoloop doctor --store --set-aside' starts a new store and "
                "deletes nothing");
}

int system_error_of(const Store& store) {
  sqlite3* database = store.database().getHandle();
  int of_file = 0;
  sqlite3_file_control(database, "main", SQLITE_FCNTL_LAST_ERRNO, &of_file);
  return of_file == EIO ? EIO : sqlite3_system_errno(database);
}

void throw_in_plain_words(const fs::path& root, const SQLite::Exception& error, int system_error) {
  const std::string file = display_path(root / "store.db");
  constexpr int primary_part = 0xff;
  switch (error.getErrorCode() & primary_part) {
    case SQLITE_FULL:
      throw DiskFull(root);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      if (system_error == ENOSPC || system_error == EDQUOT) throw DiskFull(root);
      errno = system_error != 0 ? system_error : EIO;
      throw os_error("use", file);
    case SQLITE_READONLY:
      throw failure(
          fmt::format("cannot change the store {}: it is read-only, or its disk is full", display_path(root)),
          "check its permissions and its disk, or name another with --store");
    case SQLITE_BUSY:
      throw failure(fmt::format("another program has kept {} locked for ten minutes", file),
                    "end its transaction; 'fuser' shows which has the file open");
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      // SQLite takes a read that failed for damage, but the next one may work.
      errno = system_error;
      if (system_error == EIO) throw os_error("read", file);
      throw damaged_database(root, "is damaged");
    // All statements are pgoloop's own, so one that is in error has met a changed schema.
    case SQLITE_ERROR:
      throw damaged_database(root, fmt::format("is damaged ({})", printable(error.what())));
    default:
      throw failure(fmt::format("cannot use {}: {}", file, error.what()),
                    "it may be damaged; check it with 'pgoloop doctor --store'");
  }
}

}  // namespace pgoloop::store
