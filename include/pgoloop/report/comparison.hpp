// Views of a comparison's JSON, or of a check's.
#pragma once

#include "pgoloop/store/jobs.hpp"

namespace pgoloop::report {

std::string comparison_text(const Json& comparison);
std::string comparison_markdown(const Json& comparison);
// One file, which loads nothing.
std::string comparison_page(const Json& comparison);
// The daemon's front page.
std::string history_page(const std::vector<store::Generation>& generations,
                         const std::vector<store::JobRecord>& jobs);

// "1.08x (1.05 to 1.11)".
std::string ratio_text(const Json& speed);

}  // namespace pgoloop::report
