#include "pgoloop/support/confinement.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

namespace pgoloop {
namespace {

// Debian 12's headers do not have it yet.
constexpr std::uint64_t right_to_truncate = 1 << 14;
constexpr std::uint64_t rights_of_a_file = LANDLOCK_ACCESS_FS_WRITE_FILE | right_to_truncate;

long landlock_version() {
  return ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

std::uint64_t rights_to_change() {
  std::uint64_t rights =
      LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
      LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
      LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
      LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REFER;
  if (landlock_version() >= 3) rights |= right_to_truncate;
  return rights;
}

}  // namespace

// The first version forbids every move from one folder to another.
bool can_confine() {
  return landlock_version() >= 2;
}

bool confine_writes(const std::vector<fs::path>& writable) {
  const landlock_ruleset_attr handled = {.handled_access_fs = rights_to_change()};
  const Descriptor rules(
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  if (!rules) return false;
  for (const fs::path& path : writable) {
    const Descriptor place(::open(path.c_str(), O_PATH | O_CLOEXEC));
    struct stat status = {};
    if (!place || ::fstat(place.get(), &status) != 0) continue;
    landlock_path_beneath_attr rule = {.allowed_access = handled.handled_access_fs, .parent_fd = place.get()};
    if (!S_ISDIR(status.st_mode)) rule.allowed_access &= rights_of_a_file;
    if (::syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0)
      return false;
  }
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0;
}

}  // namespace pgoloop
