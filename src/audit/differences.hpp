#pragma once

#include "phase.hpp"

namespace pgoloop::audit {

// Between the LTO compiles that went into one link, and that link. Gives each mismatch with the
// index of its compile, and without files.
std::vector<std::pair<std::size_t, Mismatch>> differences(const std::vector<const Phase*>& compiles,
                                                          const Phase& link);

}  // namespace pgoloop::audit
