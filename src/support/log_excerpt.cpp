#include "pgoloop/support/log_excerpt.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <deque>

#include "pgoloop/support/text.hpp"

namespace pgoloop {
namespace {

constexpr std::size_t max_lines = 12;
constexpr std::size_t max_columns = 300;

std::string shown(std::string_view line) {
  // A progress meter writes over its line, so only the last version counts.
  const std::size_t last_return = line.rfind('\r', line.find_last_not_of("\r "));
  if (last_return != std::string_view::npos) line.remove_prefix(last_return + 1);
  const std::string plain =
      replace_all(replace_all(without_colours(line.substr(0, 2 * max_columns)), "\t", " "), "\r", "");
  return printable(plain.substr(0, max_columns)) + (plain.size() > max_columns ? "..." : "");
}

bool reports_error(std::string_view line) {
  return std::ranges::any_of(std::array{" error: ", "CMake Error", "ERROR: "},
                             [&](const char* mark) { return contains(line, mark); });
}

}  // namespace

void append_to_log(const fs::path& log, const std::string& line) {
  write_all(open_file(log, O_WRONLY | O_CREAT | O_APPEND).get(), line + "\n", log);
}

std::string log_excerpt(const fs::path& log) {
  std::deque<std::string> lines;
  bool found = false;
  for_each_line(log, [&](std::string_view raw) {
    // Each command starts the search anew: an earlier one that succeeded may have printed errors.
    if (raw.starts_with("$ ")) {
      lines.clear();
      found = false;
      return;
    }
    if ((found && lines.size() == max_lines) || trim(raw).empty()) return;
    std::string line = shown(raw);
    if (!found && reports_error(line)) {
      lines.clear();
      found = true;
    }
    lines.push_back("  " + line);
    if (lines.size() > max_lines) lines.pop_front();
  });
  return lines.empty() ? "  (it printed nothing)" : join({lines.begin(), lines.end()}, "\n");
}

std::string last_log_line(const fs::path& log) {
  const Strings lines = split(read_tail(log, 512), '\n');
  return lines.empty() ? "" : shown(lines.back());
}

}  // namespace pgoloop
