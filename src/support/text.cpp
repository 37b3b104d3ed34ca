#include "pgoloop/support/text.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "pgoloop/support/error.hpp"

namespace pgoloop {

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string_view trim(std::string_view text) {
  return llvm::StringRef(text).trim();
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (const llvm::StringRef part : llvm::split(text, separator)) {
    if (!part.empty()) parts.push_back(part.str());
  }
  return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
  return llvm::join(parts, separator);
}

std::string join_first(const Strings& parts, std::size_t most) {
  if (parts.size() <= most) return join(parts, ", ");
  const Strings first(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(most));
  return fmt::format("{} and {} more", join(first, ", "), parts.size() - most);
}

void append(Strings& to, const Strings& more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::optional<std::string> nearest(std::string_view word, const Strings& candidates) {
  std::optional<std::string> best;
  auto limit = static_cast<unsigned>(std::clamp<std::size_t>(word.size() / 3, 2, 12)) + 1;
  for (const std::string& candidate : candidates) {
    const unsigned distance = llvm::StringRef(word).edit_distance_insensitive(candidate, true, limit);
    if (distance < limit) {
      best = candidate;
      limit = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, const Strings& candidates) {
  if (const auto match = nearest(word, candidates)) return fmt::format("did you mean '{}'?", *match);
  return "use one of: " + join(candidates, ", ");
}

std::size_t index_of(std::string_view word, const Strings& choices, std::string_view what) {
  const auto found = std::ranges::find(choices, word);
  if (found == choices.end())
    throw bad_input(fmt::format("unknown {} '{}'", what, printable(word)), suggest(word, choices));
  return found - choices.begin();
}

std::string shell_quote(std::string_view word) {
  const auto is_plain = [](char c) { return llvm::isAlnum(c) || contains("_-+=/.,:@%", {&c, 1}); };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return "'" + replace_all(std::string(word), "'", R"('\'')") + "'";
}

std::string shell_join(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string without_colours(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; (at = line.find("\x1b[")) != std::string_view::npos;) {
    plain += line.substr(0, at);
    line.remove_prefix(std::min(line.find_first_not_of("0123456789;", at + 2), line.size() - 1) + 1);
  }
  return plain.append(line);
}

std::optional<double> parse_seconds(std::string_view text) {
  static const std::map<std::string_view, double> units = {{"", 1},     {"ms", 0.001}, {"s", 1},    {"m", 60},
                                                           {"min", 60}, {"h", 3600},   {"d", 86400}};
  text = trim(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const auto unit = units.find(trim({end, text.end()}));
  if (error != std::errc() || unit == units.end() || !std::isfinite(number) || number < 0)
    return std::nullopt;
  return number * unit->second;
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  static const std::map<std::string, double> units = {
      {"", 1},         {"b", 1},        {"k", 1e3},      {"kb", 1e3},    {"m", 1e6},
      {"mb", 1e6},     {"g", 1e9},      {"gb", 1e9},     {"t", 1e12},    {"tb", 1e12},
      {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  text = trim(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const auto unit = units.find(llvm::StringRef(trim({end, text.end()})).lower());
  if (error != std::errc() || unit == units.end() || !(number >= 0 && number * unit->second < 1e18))
    return std::nullopt;
  return static_cast<std::uint64_t>(number * unit->second);
}

std::string format_seconds(double seconds) {
  if (seconds < 59.95) return fmt::format("{:.1f}s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes);
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    size /= 1024;
    if (size < 1024) return fmt::format("{:.1f} {}", size, unit);
  }
  return fmt::format("{:.1f} TiB", size / 1024);
}

std::string percent(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_table(const std::vector<Strings>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  std::string table;
  for (const Strings& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:{}}", printable(row[i]), widths[i]) + "  ";
    table += llvm::StringRef(line).rtrim().str() + "\n";
  }
  return table;
}

}  // namespace pgoloop
