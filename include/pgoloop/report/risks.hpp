#pragma once

#include "pgoloop/store/generations.hpp"

namespace pgoloop::report {

// What should give pause before a generation is shipped, as sentences.
Strings risks_of(const store::Generation& generation);

}  // namespace pgoloop::report
