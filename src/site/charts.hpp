// The values for parts/chart.html and parts/flame.html, which charts.js and flame.js draw.
#pragma once

#include "links.hpp"
#include "pgoloop/compare/flame.hpp"
#include "speed_series.hpp"
#include "table.hpp"

namespace pgoloop::site {

enum class Unit { Gain, Bytes, Count, Seconds };
inline const Strings& names_of(Unit) {
  static const Strings names = {"gain", "bytes", "count", "seconds"};
  return names;
}

struct Point {
  std::string label;  // on the axis
  double value = 0;
  std::optional<std::array<double, 2>> interval;
  std::string words;
  std::string link;
  std::string mark;  // "A" or "B"

  void fields(auto& field) {
    field("label", label);
    field("value", value);
    field("interval", interval);
    field("words", words);
    field("link", link);
    field("mark", mark);
  }
};

struct Chart {
  std::string caption;
  Unit unit = Unit::Count;
  std::vector<Point> points;

  void mark(GenerationId generation, const std::string& letter);
  void fields(auto& field) {
    field("caption", caption);
    field("unit", unit);
    field.derived("points", Document::of(points).text());
  }
};

// More measurements than this are not looked at.
constexpr std::int64_t max_speeds = 2000;

Chart speed_chart(const SpeedSeries& series, const Links& links);
// Code size and inlined calls of the newest generations. None if there are not two.
std::vector<Chart> history_charts(const store::Store& store, std::int64_t generations, const Links& links);

// For a tile: the time of all stages which ran for it, and a caveat if others were reused.
Document cost_of(const store::Generation& generation);
// By the benchmark of the newest generation that was measured against its reference, if any was.
std::optional<Chart> chart_over_reference(const store::Store& store, std::int64_t generations,
                                          const Links& links);

// `whose` is as in "B's".
Document flame_part(const compare::FlameGraph& graph, const std::string& whose);

}  // namespace pgoloop::site
