// For looking into build files and arguments.
#pragma once

#include "pgoloop/support/text.hpp"

namespace pgoloop::buildsys {

bool any_contains(const Strings& words, std::string_view part);
// The first group of each match of a POSIX extended expression; ^ and $ match at line ends.
Strings matches(const std::string& pattern, const std::string& text);

}  // namespace pgoloop::buildsys
