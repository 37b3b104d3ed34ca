// The answer to GET /v1/health.
#pragma once

#include "pgoloop/support/files.hpp"

namespace pgoloop::daemon {

struct Addresses {
  fs::path socket;
  fs::path log;
  // Only if it also listens on TCP.
  std::optional<std::string> url;
  std::optional<fs::path> token_file;
};

struct Health {
  std::string version;
  int pid = 0;
  std::int64_t jobs_queued = 0;
  std::int64_t jobs_running = 0;
  std::int64_t uploads_pending = 0;
  std::uint64_t max_upload_bytes = UINT64_MAX;
  std::uint64_t free_bytes = 0;
  Addresses addresses;

  void fields(auto& field) {
    field.derived("status", std::string("ok"));
    field("version", version);
    field("pid", pid);
    field("jobs_queued", jobs_queued);
    field("jobs_running", jobs_running);
    field("uploads_pending", uploads_pending);
    field("max_upload_bytes", max_upload_bytes);
    field("free_bytes", free_bytes);
    field("socket", addresses.socket);
    field("log", addresses.log);
    field("url", addresses.url);
    field("token_file", addresses.token_file);
  }
};

}  // namespace pgoloop::daemon
