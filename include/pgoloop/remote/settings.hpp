#pragma once

#include "pgoloop/support/text.hpp"

namespace pgoloop::remote {

struct RemoteSettings {
  std::string url = environment_value("PGOLOOP_CACHE_REMOTE");  // empty: there is no server
  bool read_only = false;
};

// Refuses a URL or a token that cannot work.
void check(const RemoteSettings& settings);

}  // namespace pgoloop::remote
