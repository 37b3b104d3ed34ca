// The flags and the sending that `record --upload` and `profile upload` share.
#pragma once

#include "pgoloop/cli/command.hpp"
#include "pgoloop/daemon/client.hpp"

namespace pgoloop::cli {

struct UploadFlags {
  std::string url;
  std::string token_file;
  int retries = daemon::Remote().retries;

  void declare(Command& command, const std::string& url_flag);
  daemon::Remote remote() const;
  Outcome send(const fs::path& trace) const;
};

}  // namespace pgoloop::cli
