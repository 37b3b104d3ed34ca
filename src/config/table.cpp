#include "table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace pgoloop::config {
namespace {

constexpr std::uintmax_t max_file_bytes = 256 << 10;
// toml++ recurses once for each part of a dotted key.
constexpr std::ptrdiff_t max_dots_in_line = 4000;

std::string place_of(const toml::source_region& source) {
  const std::string origin = source.path ? *source.path : "";
  return origin.starts_with("--") ? origin : fmt::format("{}:{}", origin, source.begin.line);
}

std::string syntax_hint(std::string_view text, const toml::parse_error& error, const std::string& origin) {
  if (origin.starts_with("--"))
    return "write KEY=VALUE as in TOML, with a string in quotes: --set 'build.system=\"make\"'";
  if (contains(error.description(), "utf-8") || contains(text, {"\0", 1})) return "save the file as UTF-8";
  std::string_view line = text;
  for (toml::source_index i = 1; i < error.source().begin.line; ++i) line.remove_prefix(line.find('\n') + 1);
  line = trim(line.substr(0, std::min<std::size_t>(line.find('\n'), 200)));
  const bool typographic = contains(line, "\xe2\x80") || contains(line, "\xc2\xa0");
  return fmt::format(
      "{}: {}",
      typographic ? "replace the typographic quotes, dashes or spaces with plain ones"
                  : "this line is not TOML (strings need quotes; single ones keep \\ and \" as they are)",
      printable(line));
}

}  // namespace

toml::table parse_text(std::string_view text, const std::string& origin) {
  for (const std::string& line : split(text, '\n')) {
    if (std::ranges::count(line, '.') <= max_dots_in_line) continue;
    throw bad_input(fmt::format("{}: a line has more than {} dots", origin, max_dots_in_line),
                    "spread it over several lines");
  }
  try {
    return toml::parse(text, origin);
  } catch (const toml::parse_error& error) {
    throw bad_input(fmt::format("{}: {}", place_of(error.source()), printable(error.description())),
                    syntax_hint(text, error, origin));
  }
}

toml::table parse_file(const fs::path& file) {
  require_input_file(file, "the file", max_file_bytes);
  return parse_text(read_file(file), display_path(file));
}

const toml::node* Table::ask(const char* key) {
  known_.emplace_back(key);
  return table_->get(key);
}

std::string Table::place(const char* key) const {
  const toml::node* node = table_->get(key);
  return place_of(node != nullptr ? node->source() : table_->source());
}

Error Table::error(const char* key, const std::string& problem, const std::string& hint) const {
  return bad_input(fmt::format("{}: {}", place(key), problem), hint);
}

Error Table::wrong_type(const char* key, const toml::node& found, const std::string& wanted,
                        const std::string& example) const {
  std::ostringstream type;
  type << found.type();
  return bad_input(
      fmt::format("{}: '{}' must be {}, but has the type {}", place_of(found.source()), key, wanted,
                  type.str()),
      "for example: " + (example.starts_with("[[") ? example : fmt::format("{} = {}", key, example)));
}

std::string Table::string_of(const char* key, const toml::node& node, const std::string& wanted,
                             const std::string& example) const {
  if (!node.is_string()) throw wrong_type(key, node, wanted, example);
  const std::string& text = node.as_string()->get();
  if (contains(text, {"\0", 1})) throw error(key, fmt::format("'{}' has a NUL character", key), "remove it");
  // A multi-line string keeps the line ends of a file saved on Windows, and sh would not ignore them.
  return replace_all(text, "\r\n", "\n");
}

void Table::read(const char* key, std::string& target) {
  if (const toml::node* node = ask(key)) target = string_of(key, *node, "a string", "\"...\"");
}

void Table::read(const char* key, bool& target) {
  const toml::node* node = ask(key);
  if (node == nullptr) return;
  if (!node->is_boolean()) throw wrong_type(key, *node, "true or false", "true");
  target = node->as_boolean()->get();
}

void Table::read(const char* key, Strings& target) {
  const toml::node* node = ask(key);
  if (node == nullptr) return;
  const std::string example = R"(["one", "two"])";
  if (!node->is_array()) throw wrong_type(key, *node, "a list of strings", example);
  target.clear();
  for (const toml::node& item : *node->as_array())
    target.push_back(string_of(key, item, "a list of strings", example));
}

void Table::read(const char* key, std::map<std::string, std::string>& target) {
  const toml::node* node = ask(key);
  if (node == nullptr) return;
  const std::string example = R"({ NAME = "value" })";
  if (!node->is_table()) throw wrong_type(key, *node, "a table of strings", example);
  for (const auto& [name, value] : *node->as_table()) {
    if (name.empty() || contains(name.str(), "="))
      throw error(key, "a variable's name is empty or has '='", "rename it");
    target[std::string(name.str())] = string_of(key, value, "a table of strings", example);
  }
}

void Table::read(const char* key, int& target, double least, double most) {
  if (const toml::node* node = table_->get(key); node != nullptr && !node->is_integer()) {
    throw wrong_type(key, *node, "a whole number", fmt::format("{}", least));
  }
  double value = target;
  read(key, value, least, most);
  target = static_cast<int>(value);
}

void Table::read(const char* key, double& target, double least, double most) {
  const toml::node* node = ask(key);
  if (node == nullptr) return;
  if (!node->is_number()) throw wrong_type(key, *node, "a number", "2");
  const double value =
      node->is_integer() ? static_cast<double>(node->as_integer()->get()) : node->as_floating_point()->get();
  if (!(value >= least && value <= most)) {
    throw error(key, fmt::format("'{}' is {}, which is out of range", key, value),
                fmt::format("use {} to {}", least, most));
  }
  target = value;
}

void Table::read_duration(const char* key, double& target) {
  const toml::node* node = table_->get(key);
  if (node == nullptr || node->is_number()) return read(key, target, 0.001, 1e8);
  const std::string text = string_of(key, *ask(key), "a duration", "\"90s\"");
  const auto seconds = parse_seconds(text);
  if (!seconds || *seconds <= 0) {
    throw error(key, fmt::format("'{}' is not a duration", printable(text)),
                R"(write seconds, or "90s", "15m", "2h")");
  }
  target = *seconds;
}

void Table::read_duration(const char* key, std::optional<double>& target) {
  double seconds = 0;
  read_duration(key, seconds);
  if (has(key)) target = seconds;
}

void Table::read_size(const char* key, std::optional<std::uint64_t>& target) {
  const toml::node* node = ask(key);
  if (node == nullptr) return;
  const std::string text = node->is_integer() ? std::to_string(node->as_integer()->get())
                                              : string_of(key, *node, "a size", "\"20GB\"");
  target = parse_bytes(text);
  if (!target)
    throw error(key, fmt::format("'{}' is not a size", printable(text)),
                R"(write bytes, or "500MB", "20GB")");
}

void Table::read_choice(const char* key, std::string& target, const Strings& choices) {
  read(key, target);
  if (!has(key) || std::ranges::count(choices, target) > 0) return;
  throw error(key, fmt::format("'{}' cannot be '{}'", key, printable(target)), suggest(target, choices));
}

Table Table::table(const char* key) {
  static const toml::table empty;
  const toml::node* node = ask(key);
  if (node != nullptr && !node->is_table())
    throw wrong_type(key, *node, fmt::format("a table, [{}]", key), "{ ... }");
  return {node != nullptr ? *node->as_table() : empty, fmt::format("[{}]", key)};
}

std::vector<Table> Table::tables(const char* key) {
  const toml::node* node = ask(key);
  const std::string parent = title_.empty() ? "" : title_.substr(1, title_.size() - 2) + ".";
  const std::string title = fmt::format("[[{}{}]]", parent, key);
  if (node == nullptr) return {};
  if (node->is_table()) return {{*node->as_table(), title}};
  if (!node->is_array()) throw wrong_type(key, *node, "tables", title + " on a line of its own");
  std::vector<Table> found;
  for (const toml::node& item : *node->as_array()) {
    if (!item.is_table()) throw wrong_type(key, item, "tables", title + " on a line of its own");
    found.emplace_back(*item.as_table(), title);
  }
  return found;
}

void Table::finish(const Strings& top_level) const {
  for (const auto& [key, value] : *table_) {
    if (std::ranges::count(known_, key.str()) > 0) continue;
    const bool misplaced = std::ranges::count(top_level, key.str()) > 0;
    throw bad_input(fmt::format("{}: unknown key '{}'{}", place_of(key.source()), printable(key.str()),
                                title_.empty() ? "" : " in " + title_),
                    misplaced ? "move it above the first [table]" : suggest(key.str(), known_));
  }
}

}  // namespace pgoloop::config
