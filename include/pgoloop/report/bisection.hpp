#pragma once

#include "pgoloop/model/bisection.hpp"

namespace pgoloop::report {

std::string bisection_text(const Bisection& bisection);

}  // namespace pgoloop::report
