#include "pgoloop/support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include <cstdlib>
#include <utility>
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/interrupt.hpp"

namespace pgoloop {

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, LockMode mode) {
  // Reading is enough to lock, so the file may be another user's, or on a read-only disk.
  Descriptor file = open_file(path, O_RDONLY | O_CREAT);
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

std::optional<FileLock> lock_machine(LockMode mode, const std::function<void()>& on_wait) {
  static const std::string path = [] {
    constexpr const char* variable = "PGOLOOP_MACHINE_LOCK";
    const char* chosen = std::getenv(variable);
    // Not $TMPDIR, which differs between a user's shells and services.
    std::string file = chosen != nullptr ? chosen : "/tmp/pgoloop-" + std::to_string(::getuid()) + ".lock";
    ::setenv(variable, "", 1);
    return file;
  }();
  if (path.empty()) return std::nullopt;
  bool told = !on_wait;
  const auto tell = [&] {
    if (!std::exchange(told, true)) on_wait();
  };
  // A benchmark waits with the gate shut, so that a stream of builds cannot starve it.
  const FileLock gate = FileLock::acquire(path + ".gate", LockMode::Exclusive, tell);
  return FileLock::acquire(path, mode, tell);
}

}  // namespace pgoloop
