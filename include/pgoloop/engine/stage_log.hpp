// A stage's log and its line of progress, which other processes read while it runs.
#pragma once

#include "pgoloop/store/store.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::engine {

constexpr std::uintmax_t max_log_bytes = 64 << 20;

// If the log is over `max_bytes`, cuts out its middle, but for the lines that have one of `marks`. Commands
// may go on appending meanwhile, and lose a few lines. True if it cut.
bool limit_log(const fs::path& log, const Strings& marks, std::uintmax_t max_bytes = max_log_bytes);

void publish_progress(const store::Store& store, StageId stage, const std::string& line);
// What the stage published last, or else the last line of its log.
std::string progress_of(const store::Store& store, StageId stage);

}  // namespace pgoloop::engine
