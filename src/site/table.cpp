#include "table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "pgoloop/support/files.hpp"

namespace pgoloop::site {

Tone tone_of(const std::string& word) {
  const auto is_among = [&](const Strings& words) { return std::ranges::count(words, word) > 0; };
  if (is_among({"succeeded", "passed", "faster", "better", "good", "found"})) return Tone::Good;
  if (is_among({"failed", "slower", "worse", "bad"})) return Tone::Bad;
  if (is_among({"interrupted", "cancelled", "thin", "cannot-tell", "out-of-budget"})) return Tone::Risk;
  return is_among({"running", "queued"}) ? Tone::Busy : Tone::Plain;
}

Cell code(const std::string& text, const std::string& link) {
  constexpr std::size_t max_bytes = 300;
  Cell cell(printable(text.size() <= max_bytes ? text : text.substr(0, max_bytes) + "..."), link);
  cell.is_code = true;
  return cell;
}

Cell status(const std::string& word) {
  Cell cell(word);
  cell.tone = tone_of(word);
  return cell;
}

Cell figure(double value, std::string text) {
  Cell cell(std::move(text));
  cell.order = value;
  return cell;
}

Cell count(std::uint64_t value) {
  return figure(static_cast<double>(value), grouped(value));
}

Cell bytes(std::uint64_t value) {
  return figure(static_cast<double>(value), format_bytes(value));
}

Cell share(double value) {
  return figure(value, percent(value));
}

Cell seconds(double value) {
  return figure(value, format_seconds(value));
}

Cell place(const std::string& file, int line, const std::string& link) {
  const std::string name = file.starts_with('/') ? fs::path(file).filename().string() : file;
  return code(line > 0 ? fmt::format("{}:{}", name, line) : name, link);
}

Cell gain(const std::optional<SpeedReport>& speed) {
  if (!speed) return {};
  Cell cell = figure(speed->ratio, signed_percent(speed->ratio - 1));
  if (speed->interval)
    cell.text +=
        fmt::format(" ({} to {})", signed_percent(speed->low() - 1), signed_percent(speed->high() - 1));
  cell.tone = tone_of(name_of(speed->verdict));
  return cell;
}

std::string grouped(std::uint64_t value) {
  return value < 1000 ? std::to_string(value) : fmt::format("{},{:03}", grouped(value / 1000), value % 1000);
}

std::string signed_percent(double share) {
  return fmt::format("{:+.1f}%", 100 * share);
}

Table::Table(std::string name, const Strings& columns) : name_(std::move(name)) {
  for (const std::string& heading : columns) columns_.push_back({heading});
}

void Table::add(std::vector<Cell> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i].column = columns_.at(i).heading;
    columns_[i].is_figure |= cells[i].order.has_value();
  }
  rows_.push_back({std::move(cells)});
}

void Table::is_start_of(std::size_t rows_in_all) {
  if (rows_in_all > size())
    cut_ = fmt::format("This list is cut short: it has the first {} of {}.", grouped(size()),
                       grouped(rows_in_all));
}

}  // namespace pgoloop::site
