#pragma once

#include "pgoloop/inlining/replay.hpp"
#include "pgoloop/model/inlines.hpp"

namespace pgoloop::pipeline {

ReplayReport report_on(const inlining::Replay& replay, const std::string& source, int builds);
// The first few problems of each status, and then the totals.
Strings notes_on(const ReplayReport& report);

}  // namespace pgoloop::pipeline
