#include "read_settings.hpp"

namespace pgoloop::config {

void read_service(Table& top, Config& config) {
  Table daemon = top.table("daemon");
  daemon.read("jobs", config.daemon.jobs, 1, 256);
  daemon.read("listen", config.daemon.listen);
  daemon.read("token_file", config.daemon.token_file);
  daemon.read_size("max_upload", config.daemon.max_upload_bytes);
  daemon.read_size("log_size", config.daemon.log_bytes);
  if (config.daemon.log_bytes == 0)
    throw daemon.error("log_size", "'log_size' cannot be 0", R"(for example: log_size = "10MB")");
  daemon.read_duration("refresh_every", config.daemon.refresh_seconds);
  daemon.read("refresh_label", config.daemon.refresh_label);
  daemon.finish();

  Table uploads = top.table("uploads");
  uploads.read_duration("half_life", config.upload_half_life_seconds);
  uploads.finish();

  Table table = top.table("retention");
  store::Retention retention = config.retention.value_or(store::Retention());
  table.read("keep", retention.keep, 0, 1'000'000'000);
  table.read_duration("older_than", retention.keep_younger_than_seconds);
  table.read_size("max_size", retention.max_bytes);
  table.read_duration("sampled_within", retention.sampled_within_seconds);
  table.finish();
  if (top.has("retention")) config.retention = retention;
}

}  // namespace pgoloop::config
