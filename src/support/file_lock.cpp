#include "pgoloop/support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/interrupt.hpp"

namespace pgoloop {

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, LockMode mode) {
  Descriptor file = open_file(path, O_RDWR | O_CREAT);
  if (::flock(file.get(), (mode == LockMode::Shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
    return FileLock(std::move(file));
  }
  if (errno != EWOULDBLOCK) throw os_error("lock", path.string());
  return std::nullopt;
}

FileLock FileLock::acquire(const fs::path& path, LockMode mode, const std::function<void()>& on_wait) {
  for (bool first = true;; first = false) {
    if (auto lock = try_acquire(path, mode)) return std::move(*lock);
    if (first && on_wait) on_wait();
    throw_if_interrupted();
    ::usleep(50'000);
  }
}

}  // namespace pgoloop
