#pragma once

#include "pgoloop/coverage/report.hpp"
#include "pgoloop/model/ids.hpp"

namespace pgoloop::report {

// Each list has at most `rows`, and says how many it leaves out.
std::string coverage_text(GenerationId generation, const coverage::Report& report, std::size_t rows);

}  // namespace pgoloop::report
