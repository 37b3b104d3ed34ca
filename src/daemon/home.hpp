// The daemon's directory in the store. Only its owner can enter it.
#pragma once

#include <fcntl.h>

#include "pgoloop/store/store.hpp"

namespace pgoloop::daemon {

struct Home {
  explicit Home(const fs::path& store_root) : root(store_root / "daemon") {}

  fs::path lock() const { return root / "lock"; }
  fs::path socket() const { return root / "socket"; }
  fs::path token() const { return root / "token"; }
  fs::path log() const { return root / "daemon.log"; }
  fs::path orders() const { return root / "jobs"; }
  fs::path order(JobId job) const { return orders() / std::to_string(number(job)); }

  bool is_occupied() const { return fs::exists(lock()) && !FileLock::try_acquire(lock(), LockMode::Shared); }

  fs::path root;
};

// A socket's name has at most 107 bytes, so it is reached through a descriptor of its directory.
class SocketName {
 public:
  explicit SocketName(const Home& home) : directory_(open_file(home.root, O_PATH | O_DIRECTORY)) {}
  std::string get() const { return "/proc/self/fd/" + std::to_string(directory_.get()) + "/socket"; }

 private:
  Descriptor directory_;
};

constexpr const char* version_header = "Pgoloop-Version";

}  // namespace pgoloop::daemon
