#include "pgoloop/collect/own_writes.hpp"

#include "pgoloop/support/installation.hpp"
#include "write_marker.hpp"

namespace pgoloop::collect {

// The library is copied, since a server may run as another user, and LD_PRELOAD cannot have a space in a
// path.
OwnWrites::OwnWrites(const fs::path& project, const std::optional<Account>& account)
    : project_(project), folder_("/tmp") {
  fs::copy_file(write_marker_library(), library());
  write_file(list(), "");
  if (account) account->take(list());
  fs::permissions(folder_.path(), fs::perms(0711));
  fs::permissions(library(), fs::perms(0755));
}

Environment OwnWrites::environment() const {
  return {{"LD_PRELOAD", std::string(trim(environment_value("LD_PRELOAD") + " " + library().string()))},
          {marker_project_variable, project_.string() + "/"},
          {marker_list_variable, list()}};
}

std::set<fs::path> OwnWrites::files() const {
  const Strings paths = split(read_file(list()), '\0');
  return {paths.begin(), paths.end()};
}

}  // namespace pgoloop::collect
