// What the observer library tells the shim. Each event is one write of an Event followed by its path.
#pragma once

#include <sys/stat.h>

#include <cstdint>

namespace pgoloop::actions {

// The number of the descriptor that events go to.
constexpr const char* events_variable = "PGOLOOP_EVENTS";
// A folder that is asked first for each file of lld's ThinLTO cache.
constexpr const char* backends_variable = "PGOLOOP_BACKENDS";
// With this, a backend is run only by the lld that first makes a file of its name in that folder. Any other
// lld gets an object that it cannot link, and so ends once its own backends have.
constexpr const char* claims_variable = "PGOLOOP_CLAIMS";
constexpr const char* backend_prefix = "llvmcache-";

// Differs whenever a file has been written or replaced.
struct FileVersion {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t changed_ns = 0;  // the inode's change time, which no tool can set back

  static FileVersion of(const struct stat& status) {
    return {status.st_ino, status.st_size, status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
  }
  bool operator==(const FileVersion&) const = default;
};

enum class Seen : std::uint8_t {
  Read,
  Present,
  Missing,
  Listed,
  Written,
  Printed,       // to standard error
  Unrepeatable,  // such as asking for the date
  BackendHit,    // the path is that of the object in the shared folder
  BackendMiss,
  BackendSkipped,
};

struct Event {
  Seen seen = Seen::Read;
  std::int32_t thread = 0;
  std::uint32_t path_size = 0;
  float thread_seconds = 0;  // of CPU time so far; only for a write or a backend
  FileVersion version;       // of a file that was read, when it was opened
};

}  // namespace pgoloop::actions
