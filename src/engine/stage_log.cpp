#include "pgoloop/engine/stage_log.hpp"

#include <fcntl.h>

#include <algorithm>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop::engine {
namespace {

constexpr std::size_t max_progress_bytes = 200;

fs::path progress_file(const store::Store& store, StageId stage) {
  return store.stage_directory(stage) / "progress";
}

}  // namespace

bool limit_log(const fs::path& log, const Strings& marks, std::uintmax_t max_bytes) {
  const std::uintmax_t size = fs::file_size(log);
  if (size <= max_bytes) return false;
  // The first error is near the start, and the last words are at the end.
  const std::uintmax_t part_bytes = max_bytes / 8;
  std::string marked;
  if (!marks.empty()) {
    std::uintmax_t offset = 0;
    for_each_line(log, [&](std::string_view line) {
      const bool is_cut = offset >= part_bytes && offset < size - part_bytes;
      const auto is_in_line = [&](const std::string& mark) { return contains(line, mark); };
      if (is_cut && marked.size() < 4 * part_bytes && std::ranges::any_of(marks, is_in_line))
        marked.append(line).push_back('\n');
      offset += line.size() + 1;
    });
  }
  const std::string notice =
      "\n[pgoloop left lines out here, to keep this log under " + format_bytes(max_bytes) + "]\n";
  const Descriptor file = open_file(log, O_RDWR);
  ::lseek(file.get(), static_cast<off_t>(part_bytes), SEEK_SET);
  write_all(file.get(), notice + marked, log);
  // The command may still be writing, so the copy catches up with it, and the cut comes last.
  std::string block(1 << 16, '\0');
  for (std::uintmax_t from = fs::file_size(log) - part_bytes, copied = 0; copied < 2 * part_bytes;) {
    const ssize_t count = ::pread(file.get(), block.data(), block.size(), static_cast<off_t>(from + copied));
    if (count < 0) throw os_error("read", log.string());
    if (count == 0) break;
    write_all(file.get(), std::string_view(block).substr(0, count), log);
    copied += count;
  }
  fs::resize_file(log, ::lseek(file.get(), 0, SEEK_CUR));
  return true;
}

void publish_progress(const store::Store& store, StageId stage, const std::string& line) {
  const fs::path file = progress_file(store, stage);
  write_file(file.string() + ".new", line);
  fs::rename(file.string() + ".new", file);
}

std::string progress_of(const store::Store& store, StageId stage) {
  const std::string published = read_head(progress_file(store, stage), max_progress_bytes);
  return published.empty() ? last_log_line(store.stage_log(stage)) : published;
}

}  // namespace pgoloop::engine
