// Holds inline decisions against a sample profile's calling contexts. The profile places a call by
// its probe and a decision by its line, so only the chains of names can be compared.
#pragma once

#include "replay_plan.hpp"

namespace pgoloop::driver {

// The functions from the outermost caller to the callee.
Strings names_of(const std::vector<Frame>& chain, const std::string& callee);

// What the preinliner asked for, and what of it the sample loader did not do. Null for a profile
// that is not preinlined.
Json preinliner_report(const profile::Profile& profile, const std::set<Strings>& inlined_by_loader);

void refuse_crashing_lines(const ReplayPlan& plan, const profile::Profile& profile);

}  // namespace pgoloop::driver
