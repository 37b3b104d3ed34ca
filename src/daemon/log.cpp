#include "log.hpp"

#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "pgoloop/support/text.hpp"

namespace pgoloop::daemon {

void open_log(const fs::path& file, std::uint64_t bytes_per_file, Echo echo) {
  constexpr std::size_t older_files = 3;
  const auto logger = std::make_shared<spdlog::logger>(
      "pgoloop", std::make_shared<spdlog::sinks::rotating_file_sink_mt>(file, bytes_per_file, older_files));
  if (echo == Echo::StandardError)
    logger->sinks().push_back(std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  logger->flush_on(spdlog::level::info);
  spdlog::set_default_logger(logger);
}

void log_info(const std::string& message) {
  spdlog::info(printable(message));
}

void log_error(const std::string& message) {
  spdlog::error(printable(message));
}

}  // namespace pgoloop::daemon
