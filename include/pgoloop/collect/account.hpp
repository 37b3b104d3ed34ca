// The account that a workload's `user` names. Many servers refuse to run as root.
#pragma once

#include <sys/types.h>

#include <optional>

#include "pgoloop/support/process.hpp"

namespace pgoloop::collect {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  fs::path home;

  // Has the command run under this account.
  void apply_to(ProcessSpec& spec) const;
  // Whether it can get there, and enter that folder or run that file.
  bool can_use(const fs::path& path) const;
  // Makes it the owner of a file, or of a folder and all that is in it.
  void take(const fs::path& path) const;
};

// Nothing if `user` is empty, or is the account that pgoloop runs under. Bad input if pgoloop cannot become
// it.
std::optional<Account> account_for(const std::string& user);

// Where to make temporary folders that the account can get to.
fs::path temporary_root(const std::optional<Account>& account);

}  // namespace pgoloop::collect
