#pragma once

#include "pgoloop/collect/samples.hpp"

namespace pgoloop::collect {

// The words to put in front of a command.
Strings perf_record_command(const Sampler& sampler, int period, const fs::path& output);

}  // namespace pgoloop::collect
