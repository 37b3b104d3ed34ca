#pragma once

#include "pgoloop/collect/time_shares.hpp"
#include "pgoloop/toolchain/runtime.hpp"

namespace pgoloop::report {

// "its own code".
std::string label_of(collect::CodeKind kind);
// What could be done about the largest share, and about the largest one outside the program if that matters.
Strings advice_on(const collect::TimeShares& time, const RuntimeSettings& settings);
std::string time_shares_text(const collect::TimeShares& time, const RuntimeSettings& settings);

}  // namespace pgoloop::report
