#include "charts.hpp"

#include <fmt/core.h>

#include "parts.hpp"
#include "pgoloop/store/search.hpp"
#include "table.hpp"

namespace pgoloop::site {
namespace {

Point point_of(GenerationId generation, double value, const std::string& words, const Links& links) {
  return {.label = std::to_string(number(generation)),
          .value = value,
          .words = fmt::format("Generation {}: {}", number(generation), words),
          .link = links.generation(generation)};
}

Point point_against(const std::string& baseline, GenerationId generation, const SpeedReport& speed,
                    const Links& links) {
  Point point = point_of(generation, speed.ratio - 1, gain(speed).text, links);
  point.interval = {speed.low() - 1, speed.high() - 1};
  point.link = links.comparison(baseline, generation);
  return point;
}

double seconds_to_build(const store::Generation& generation) {
  double total = 0;
  for (const store::StageUse& stage : generation.stages) total += stage.seconds;
  return total;
}

std::string caveat_on_time(const store::Generation& generation) {
  return std::ranges::any_of(generation.stages, &store::StageUse::reused) ? " with reused stages" : "";
}

Cell time_to_build(const store::Generation& generation) {
  Cell time = seconds(seconds_to_build(generation));
  time.text += caveat_on_time(generation);
  return time;
}

}  // namespace

void Chart::mark(GenerationId generation, const std::string& letter) {
  for (Point& point : points) {
    if (point.label == std::to_string(number(generation))) point.mark = letter;
  }
}

Chart speed_chart(const SpeedSeries& series, const Links& links) {
  std::map<GenerationId, Point> points = {
      {series.baseline, point_of(series.baseline, 0, "the baseline", links)}};
  for (const auto& [generation, speed] : series.points)
    points[generation] = point_against(std::to_string(number(series.baseline)), generation, speed, links);
  Chart chart{
      fmt::format("Speed against generation {}, by {}", number(series.baseline), code(series.command).text),
      Unit::Gain};
  for (const auto& [generation, point] : points) chart.points.push_back(point);
  return chart;
}

Document cost_of(const store::Generation& generation) {
  return {{"time", seconds(seconds_to_build(generation)).text}, {"caveat", caveat_on_time(generation)}};
}

std::optional<Chart> chart_over_reference(const store::Store& store, std::int64_t generations,
                                          const Links& links) {
  std::optional<Chart> chart;
  std::optional<SpeedReport> newest;
  for (const GenerationId id : recent_successes(store, generations)) {
    const std::optional<SpeedReport> speed = load_generation(store, id).products.report.speed_over_reference;
    if (!speed || !speed->interval) continue;
    if (!newest) {
      newest = speed;
      chart = Chart{"Speed against the project's own build of the time, by " + code(speed->command).text,
                    Unit::Gain};
    }
    if (speed->command == newest->command && speed->metric == newest->metric)
      chart->points.insert(chart->points.begin(), point_against("reference", id, *speed, links));
  }
  return chart;
}

std::vector<Chart> history_charts(const store::Store& store, std::int64_t generations, const Links& links) {
  Chart size{"Code by generation", Unit::Bytes};
  Chart inlined{"Inlined calls by generation", Unit::Count};
  Chart cost{"Time to build by generation", Unit::Seconds};
  const std::vector<GenerationId> newest_first = recent_successes(store, generations);
  for (const GenerationId id : std::views::reverse(newest_first)) {
    const store::Generation generation = load_generation(store, id);
    if (!generation.products.build_directory) continue;
    const Report& report = generation.products.report;
    const auto add = [&](Chart& chart, const Cell& cell) {
      chart.points.push_back(point_of(id, *cell.order, cell.text, links));
    };
    add(size, bytes(report.code_bytes()));
    add(cost, time_to_build(generation));
    if (report.inlines) add(inlined, count(report.inlines->inlined));
  }
  std::vector<Chart> charts = {size, inlined, cost};
  std::erase_if(charts, [](const Chart& chart) { return chart.points.size() < 2; });
  return charts;
}

Document flame_part(const compare::FlameGraph& graph, const std::string& whose) {
  // Without callers the graph is one row, in which few names fit.
  Table hottest("The hottest functions", {"Function", "Share of the counts"});
  if (!graph.has_callers && graph.sides != compare::Sides::Both) {
    for (const compare::Flame& function : graph.root.callees) {
      if (hottest.size() < max_rows) hottest.add({code(function.name), share(function.a)});
    }
    hottest.is_start_of(graph.root.callees.size());
  }
  return {{"whose", whose},
          {"hottest", hottest},
          {"has_both", graph.sides == compare::Sides::Both},
          {"has_callers", graph.has_callers},
          {"least_share", fmt::format("{:g}%", 100 * compare::least_flame_share)},
          {"frames", Document::of(graph.root).text()}};
}

}  // namespace pgoloop::site
