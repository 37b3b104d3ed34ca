// pgoloop's own files, found from the running program so that an installation can be moved.
#pragma once

#include "pgoloop/support/files.hpp"

namespace pgoloop {

fs::path own_program();
fs::path shim_program();
fs::path observer_library();
fs::path write_marker_library();
fs::path count_guard_library();
fs::path recipe_directory();
fs::path page_directory();

}  // namespace pgoloop
