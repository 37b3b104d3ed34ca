#include "pgoloop/support/error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <system_error>

namespace pgoloop {
namespace {

std::string hint_for(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      return "free some disk space, for example with 'pgoloop gc', and run the same command again";
    case EACCES:
    case EPERM:
      return "check the permissions of that path";
    case EROFS:
      return "its file system is mounted read-only; mount it for writing, or choose another place";
    case EIO:
      return "check the disk, and then the store with 'pgoloop doctor --store'";
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
      return "check the path";
    default:
      return "fix the cause and run the same command again; finished stages are kept";
  }
}

}  // namespace

Error os_error(std::string_view action, std::string_view subject, ExitStatus status) {
  const int number = errno;
  return {status, fmt::format("cannot {} {}: {}", action, subject, std::strerror(number)), hint_for(number)};
}

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  if (const auto* files = dynamic_cast<const std::filesystem::filesystem_error*>(&exception);
      files != nullptr && !files->path1().empty()) {
    const std::string second = files->path2().empty() ? "" : " or " + files->path2().string();
    return failure(
        fmt::format("cannot use {}{}: {}", files->path1().string(), second, files->code().message()),
        hint_for(files->code().value()));
  }
  const auto* system = dynamic_cast<const std::system_error*>(&exception);
  return failure(exception.what(), hint_for(system != nullptr ? system->code().value() : 0));
}

}  // namespace pgoloop
