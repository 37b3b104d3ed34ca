#pragma once

#include "pgoloop/cli/command.hpp"

namespace pgoloop::cli {

// profile show --probes
Outcome show_probes(const std::string& generation_name, std::size_t top, const Globals& globals);

}  // namespace pgoloop::cli
