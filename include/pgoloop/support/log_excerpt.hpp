#pragma once

#include "pgoloop/support/files.hpp"

namespace pgoloop {

void append_to_log(const fs::path& log, const std::string& line);

// A few indented lines for an error message: the first error in the log, else its end.
std::string log_excerpt(const fs::path& log);

// For a progress display.
std::string last_log_line(const fs::path& log);

}  // namespace pgoloop
