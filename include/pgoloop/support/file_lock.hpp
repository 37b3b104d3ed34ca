#pragma once

#include <functional>
#include <optional>

#include "pgoloop/support/files.hpp"

namespace pgoloop {

enum class LockMode { Shared, Exclusive };

// flock(2): the kernel drops it however the holder dies, so a lock is never stale.
class FileLock {
 public:
  // Holds nothing.
  FileLock() = default;

  static std::optional<FileLock> try_acquire(const fs::path& path, LockMode mode);
  // Calls `on_wait` once if somebody else holds the lock.
  static FileLock acquire(const fs::path& path, LockMode mode, const std::function<void()>& on_wait);

 private:
  explicit FileLock(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

// Work holds the machine shared and a benchmark holds it exclusively, across all of a user's stores.
// Empty for a pgoloop that was started by one which already holds it.
std::optional<FileLock> lock_machine(LockMode mode, const std::function<void()>& on_wait);

}  // namespace pgoloop
