#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgoloop {

using Strings = std::vector<std::string>;

// Empty if it is not set.
std::string environment_value(const char* name);

std::string_view trim(std::string_view text);
// Empty parts are left out.
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
// "a, b and 3 more".
std::string join_first(const Strings& parts, std::size_t most);
void append(Strings& to, const Strings& more);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The candidate that `word` is most likely a slip for.
std::optional<std::string> nearest(std::string_view word, const Strings& candidates);
// "did you mean 'x'?" if one is near, else the list of candidates.
std::string suggest(std::string_view word, const Strings& candidates);

// The position of `word` among `choices`; bad input, about a `what`, if it is none of them.
std::size_t index_of(std::string_view word, const Strings& choices, std::string_view what);

// An enum that users read or type has a names_of() beside it, which lists its words in order.
template <typename Enum>
const std::string& name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}
template <typename Enum>
Enum named(std::string_view word, std::string_view what) {
  return static_cast<Enum>(index_of(word, names_of(Enum()), what));
}

// One word for sh, quoted only if it has to be.
std::string shell_quote(std::string_view word);
std::string shell_join(const Strings& words);

// Control characters as escapes, so that a name from a file cannot drive the terminal.
std::string printable(std::string_view text);

std::string without_colours(std::string_view line);

// "90s", "15m", "1.5h", "30d", "250ms"; a bare number is seconds.
std::optional<double> parse_seconds(std::string_view text);
// "500MB", "20 GiB"; a bare number is bytes.
std::optional<std::uint64_t> parse_bytes(std::string_view text);
std::string format_seconds(double seconds);
std::string format_bytes(std::uint64_t bytes);
// 0.125 is "12.5%".
std::string percent(double share);
// "1 file", "2 files".
std::string counted(std::uint64_t count, std::string_view noun);

// Aligned columns, two spaces apart.
std::string format_table(const std::vector<Strings>& rows, std::string_view indent = "");

}  // namespace pgoloop
