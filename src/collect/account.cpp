#include "pgoloop/collect/account.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include "pgoloop/support/error.hpp"

namespace pgoloop::collect {

// A program in front of the command, and no system call of ours, so that a sampler can stand in front of
// that.
void Account::apply_to(ProcessSpec& spec) const {
  spec.argv.insert(spec.argv.begin(), {"setpriv", "--reuid=" + std::to_string(uid),
                                       "--regid=" + std::to_string(gid), "--init-groups", "--"});
  spec.environment["HOME"] = home;
  spec.environment["USER"] = name;
  spec.environment["LOGNAME"] = name;
  // These name folders of the account that started pgoloop.
  for (const char* variable : {"TMPDIR", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"})
    spec.environment[variable] = std::nullopt;
}

bool Account::can_use(const fs::path& path) const {
  ProcessSpec spec{.argv = {"/bin/sh", "-c", R"(test -r "$0" && test -x "$0")", path}};
  apply_to(spec);
  return capture(spec).exit.ok();
}

void Account::take(const fs::path& path) const {
  // The folder itself comes last, so that the account cannot change what is in it meanwhile.
  if (fs::is_directory(fs::symlink_status(path))) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) take(entry);
  }
  if (::lchown(path.c_str(), uid, gid) != 0) throw os_error("give " + name, path.string());
}

std::optional<Account> account_for(const std::string& user) {
  if (user.empty()) return std::nullopt;
  const passwd* entry = ::getpwnam(user.c_str());
  if (entry == nullptr) {
    throw bad_input(
        fmt::format("a workload is to run as '{}', but there is no such account", printable(user)),
        R"(create it with useradd, or set user = "nobody")");
  }
  if (entry->pw_uid == ::geteuid()) return std::nullopt;
  if (::geteuid() != 0) {
    throw bad_input(fmt::format("a workload is to run as {}, but only root can become another account", user),
                    fmt::format("run pgoloop as root or as {}, or remove user from pgoloop.toml", user));
  }
  if (!find_program("setpriv"))
    throw bad_input("running a workload as " + user + " needs setpriv", "install util-linux");
  return Account{.name = user, .uid = entry->pw_uid, .gid = entry->pw_gid, .home = entry->pw_dir};
}

fs::path temporary_root(const std::optional<Account>& account) {
  fs::path usual = fs::temp_directory_path();
  return !account || usual == "/tmp" || account->can_use(usual) ? usual : "/tmp";
}

}  // namespace pgoloop::collect
