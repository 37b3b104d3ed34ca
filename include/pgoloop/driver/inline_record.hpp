#pragma once

#include "pgoloop/store/generations.hpp"

namespace pgoloop::driver {

// Where a generation's inline decisions are. Bad input if it has none.
store::StageId inline_record(const store::Generation& generation);

}  // namespace pgoloop::driver
