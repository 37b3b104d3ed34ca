// The values for parts/table.html.
#pragma once

#include <optional>

#include "pgoloop/model/speed.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::site {

// Each has one colour, which nothing else has.
enum class Tone { Plain, Good, Bad, Risk, Busy };
inline const Strings& names_of(Tone) {
  static const Strings names = {"", "good", "bad", "risk", "busy"};
  return names;
}
// Of a status or a verdict, such as "failed" or "faster".
Tone tone_of(const std::string& word);

struct Cell {
  Cell() = default;
  Cell(std::string words, std::string target = "") : text(std::move(words)), link(std::move(target)) {}
  Cell(const char* words) : text(words) {}

  std::string text;
  std::string link;
  std::optional<double> order;  // of a figure
  Tone tone = Tone::Plain;
  bool is_code = false;
  std::string column;

  void fields(auto& field) {
    field("text", text);
    field("link", link);
    field("order", order);
    field("tone", tone);
    field("is_code", is_code);
    field("column", column);
  }
};

Cell code(const std::string& text, const std::string& link = "");
Cell status(const std::string& word);
Cell figure(double value, std::string text);
Cell count(std::uint64_t value);
Cell bytes(std::uint64_t value);
Cell share(double value);
Cell seconds(double value);
Cell place(const std::string& file, int line, const std::string& link);
Cell gain(const std::optional<SpeedReport>& speed);

// "1,234".
std::string grouped(std::uint64_t value);
// 0.053 is "+5.3%".
std::string signed_percent(double share);

class Table {
 public:
  Table() = default;
  Table(std::string name, const Strings& columns);

  void add(std::vector<Cell> cells);
  // It then says so, if it has fewer rows than that.
  void is_start_of(std::size_t rows_in_all);
  // The same, where it is not known how many there are.
  void is_cut() { cut_ = "This list is cut short."; }
  // The browser neither sorts nor searches it, since it has only a part.
  void is_one_page() { is_whole_ = false; }
  std::size_t size() const { return rows_.size(); }

  void fields(auto& field) {
    field("name", name_);
    field("columns", columns_);
    field("rows", rows_);
    field.derived("has_rows", !rows_.empty());
    field("is_whole", is_whole_);
    field("cut", cut_);
  }

 private:
  struct Column {
    std::string heading;
    bool is_figure = false;

    void fields(auto& field) {
      field("heading", heading);
      field("is_figure", is_figure);
    }
  };
  struct Row {
    std::vector<Cell> cells;

    void fields(auto& field) { field("cells", cells); }
  };

  std::string name_;
  std::vector<Column> columns_;
  std::vector<Row> rows_;
  bool is_whole_ = true;
  std::string cut_;
};

}  // namespace pgoloop::site
