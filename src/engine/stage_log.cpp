#include "pgoloop/engine/stage_log.hpp"

#include <fcntl.h>

#include <algorithm>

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
  const std::string tail = read_tail(log, part_bytes);
  fs::resize_file(log, part_bytes);
  const std::string notice =
      "\n[pgoloop left lines out here, to keep this log under " + format_bytes(max_bytes) + "]\n";
  write_all(open_file(log, O_WRONLY | O_APPEND).get(), notice + marked + tail, log);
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
