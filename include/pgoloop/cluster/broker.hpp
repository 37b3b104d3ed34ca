#pragma once

#include "pgoloop/cluster/pool.hpp"
#include "pgoloop/support/local_calls.hpp"

namespace pgoloop::cluster {

// Answers a shim's NodeCall.
std::string run_for_shim(Pool& pool, const std::string& request, const std::stop_token& stop);

}  // namespace pgoloop::cluster
