// The daemon's log. spdlog takes seconds to compile, so only log.cpp sees it.
#pragma once

#include <cstdint>
#include <string>

#include "pgoloop/support/files.hpp"

namespace pgoloop::daemon {

enum class Echo { None, StandardError };
void open_log(const fs::path& file, std::uint64_t bytes_per_file, Echo echo);
// Control characters are escaped, so that a request cannot forge a line.
void log_info(const std::string& message);
void log_error(const std::string& message);

}  // namespace pgoloop::daemon
