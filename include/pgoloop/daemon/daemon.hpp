// One daemon serves one store. It keeps nothing in memory that the store does not have, so a
// start after a crash is like any other.
#pragma once

#include "pgoloop/config/config.hpp"

namespace pgoloop::daemon {

struct DaemonSpec {
  fs::path project;
  fs::path store;
  config::Config config;
};

// Until it is asked to stop. The log goes to standard error too.
void serve_in_foreground(const DaemonSpec& spec);
// Returns once the daemon answers; throws what kept it from starting.
void start_in_background(const DaemonSpec& spec);

}  // namespace pgoloop::daemon
