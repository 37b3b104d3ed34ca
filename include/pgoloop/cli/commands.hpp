// Each command is declared, with its arguments, in the file of its name.
#pragma once

#include "pgoloop/cli/command.hpp"

namespace pgoloop::cli {}  // namespace pgoloop::cli
