#include "pgoloop/report/comparison.hpp"

#include <algorithm>

#include "pgoloop/report/sections.hpp"

namespace pgoloop::report {
namespace {

constexpr std::size_t rows_on_a_screen = 5;
constexpr std::size_t rows_in_markdown = 10;
constexpr std::size_t max_columns_on_a_screen = 7;

// As entities, which also keep "@name" and "#12" from becoming links.
std::string markdown_text(const std::string& text) {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool is_markup = contains("\\`*_[]<>&|~!#@$", {&c, 1}) || (c == '/' && escaped.ends_with(':')) ||
                           (c == '.' && escaped.ends_with("www"));
    escaped += is_markup ? "&#" + std::to_string(c) + ";" : std::string(1, c);
  }
  return escaped;
}

std::string markdown_table(const Table& table) {
  std::string text;
  for (const Strings& row : table) {
    Strings cells = row;
    std::ranges::transform(row, cells.begin(), markdown_text);
    text += "| " + join(cells, " | ") + " |\n";
    if (&row == &table.front()) text += "|" + join(Strings(row.size(), " --- "), "|") + "|\n";
  }
  return text + "\n";
}

}  // namespace

std::string comparison_text(const Verdict& verdict) {
  std::string text;
  for (Section& section : sections_of(verdict, rows_on_a_screen)) {
    text += printable(section.title) + "\n";
    for (const std::string& line : section.lines) text += "  " + printable(line) + "\n";
    for (Table& table : section.tables) {
      for (Strings& row : table) row.resize(std::min(row.size(), max_columns_on_a_screen));
      text += format_table(table, "    ");
    }
  }
  return text;
}

std::string comparison_markdown(const Verdict& verdict) {
  std::string text;
  for (const Section& section : sections_of(verdict, rows_in_markdown)) {
    text += (text.empty() ? "## " : "### ") + markdown_text(section.title) + "\n\n";
    for (const std::string& line : section.lines) text += markdown_text(line) + "\n\n";
    for (const Table& table : section.tables) text += markdown_table(table);
  }
  return text;
}

}  // namespace pgoloop::report
