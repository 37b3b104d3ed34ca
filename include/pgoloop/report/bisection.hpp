#pragma once

#include "pgoloop/model/bisection.hpp"

namespace pgoloop::report {

std::string bisection_text(const Bisection& bisection);
// For pgoloop.toml, indented.
std::string fix_lines(const Fix& fix);

}  // namespace pgoloop::report
