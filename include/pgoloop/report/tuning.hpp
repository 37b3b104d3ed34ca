#pragma once

#include "pgoloop/model/tuning.hpp"

namespace pgoloop::report {

// The candidates in order, the verdict, and how to use the winner.
std::string tuning_text(const TuningReport& tuning);

}  // namespace pgoloop::report
