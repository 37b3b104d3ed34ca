#pragma once

#include "pgoloop/daemon/health.hpp"
#include "pgoloop/daemon/order.hpp"
#include "pgoloop/workflows/uploads.hpp"

namespace pgoloop::daemon {

// These go to the store's own daemon, over its socket.
// The health route's answer; nothing if no daemon is running.
std::optional<Health> status(const fs::path& store_root);
JobId submit(const fs::path& store_root, const Order& order);
// Returns once it has gone.
void stop(const fs::path& store_root);

struct Remote {
  std::string url;
  std::string token;
  int retries = 5;
};

// Throws if the daemon there refuses us. One that is down for now is no error.
void check_access(const Remote& remote);
// The daemon knows a trace by its content, so sending it again does no harm.
workflows::Receipt upload(const Remote& remote, const fs::path& trace,
                          const std::function<void(const std::string&)>& on_retry);

}  // namespace pgoloop::daemon
