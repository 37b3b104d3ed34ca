// Holds inline decisions against a sample profile's calling contexts. The profile places a call by
// its probe and a decision by its line, so only the chains of names can be compared.
#pragma once

#include <set>

#include "pgoloop/inlining/replay_file.hpp"
#include "pgoloop/model/inlines.hpp"
#include "pgoloop/profile/profile.hpp"

namespace pgoloop::stages {

// The functions from the outermost caller to the callee.
using CallChain = Strings;
CallChain chain_of(const std::vector<Frame>& frames, const std::string& callee);

// What the preinliner asked for, and what of it the sample loader did not do. Nothing for a profile
// that is not preinlined.
std::optional<PreinlinerReport> preinliner_report(const profile::Profile& profile,
                                                  const std::set<CallChain>& inlined_by_loader);

// Clang crashes when a replay has the sample loader inline a call for which a flat profile has no
// context. This gives such a line, if there is one.
const inlining::ReplayLine* line_without_context(const std::vector<inlining::ReplayLine>& lines,
                                                 const profile::Profile& profile);

}  // namespace pgoloop::stages
