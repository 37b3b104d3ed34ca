#pragma once

#include "links.hpp"

namespace pgoloop::site {

// All that is below the summary of a comparison's page.
Document comparison_tables(const Comparison& comparison, const Links& links);

}  // namespace pgoloop::site
