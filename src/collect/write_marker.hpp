#pragma once

namespace pgoloop::collect {

constexpr const char* marker_project_variable = "PGOLOOP_MARK_WRITES_IN";
// A file to which each path is appended, with a NUL after it.
constexpr const char* marker_list_variable = "PGOLOOP_MARK_WRITES_TO";

}  // namespace pgoloop::collect
