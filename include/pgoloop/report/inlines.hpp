#pragma once

#include <vector>

#include "pgoloop/support/json_fwd.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::report {

using Decisions = std::vector<InlineDecision>;

Json decisions_json(const Decisions& decisions);
std::string decisions_table(const Decisions& decisions);

// For each call site, hottest first, what became of it across both phases. `decisions` are in the
// order that they were made.
Json site_stories(const Decisions& decisions, std::size_t limit);
std::string preinliner_text(const Json& preinliner);
std::string stories_text(const Json& stories);

}  // namespace pgoloop::report
