#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "html.hpp"
#include "pgoloop/report/comparison.hpp"

namespace pgoloop::report {
namespace {

constexpr int row_height = 24;
constexpr int frame_height = 20;

struct Scale {
  double low = 0;
  double high = 1;
  double from = 0;
  double to = 1;

  double operator()(double value) const {
    return from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
  }
};

std::string figure(const std::string& caption, int width, int height, const std::string& shapes) {
  return fmt::format(
      R"(<figure><svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg><figcaption>{}</figcaption></figure>)",
      width, height, escape(caption), shapes, escape(caption));
}

std::string label(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y + 4, anchor,
                     escape(text));
}

std::string line(const std::string& style, double x1, double y1, double x2, double y2, int width = 1) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke-width="{}"/>)",
                     escape(style), x1, y1, x2, y2, width);
}

std::string dot(const std::string& style, double x, double y, const std::string& title) {
  return fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4"><title>{}</title></circle>)",
                     escape(style), x, y, escape(title));
}

struct Point {
  GenerationId generation{};
  double value = 0;
  double low = 0;
  double high = 0;
  std::string words;
};

Point exact_point(GenerationId generation, std::uint64_t value, const std::string& words) {
  const auto figure = static_cast<double>(value);
  return {.generation = generation, .value = figure, .low = figure, .high = figure, .words = words};
}

std::string style_of(GenerationId generation, const Comparison& comparison) {
  if (comparison.b.generation == generation) return "b";
  return comparison.a.generation == generation ? "a" : "mark";
}

std::string trend(const std::string& caption, const std::vector<Point>& points, const Comparison& comparison,
                  std::string (*format)(double)) {
  if (points.size() < 2) return "";
  const Scale x{0, static_cast<double>(points.size() - 1), 80, 330};
  const Scale y{std::ranges::min(points, {}, &Point::low).low,
                std::ranges::max(points, {}, &Point::high).high, 90, 10};
  std::string shapes = label(68, y(y.high), "end", format(y.high)) +
                       (y.high > y.low ? label(68, y.from, "end", format(y.low)) : "");
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Point& point = points[i];
    const double at = x(static_cast<double>(i));
    const std::string style = style_of(point.generation, comparison);
    if (i > 0)
      shapes.insert(
          0, line("rule", x(static_cast<double>(i - 1)), y(points[i - 1].value), at, y(point.value), 2));
    shapes += line(style, at, y(point.low), at, y(point.high)) +
              dot(style, at, y(point.value),
                  fmt::format("generation {}: {}", number(point.generation), point.words));
    if (points.size() <= 12 || i == 0 || i + 1 == points.size())
      shapes += label(at, 106, "middle", std::to_string(number(point.generation)));
  }
  return figure(caption, 340, 116, shapes);
}

// Its width is the mean of its two shares, so that callees always fit under their caller.
int add_frames(const Flame& node, double left, int depth, std::string& html) {
  const double a = node.a;
  const double b = node.b;
  const std::string name = escape(node.name.substr(0, 200));
  html += fmt::format(
      R"html(<div tabindex="{}" data-depth="{}" title="{}: {} in A, {} in B" style="left:{:.2f}%;width:{:.2f}%;top:{}px;)html"
      R"html(background:color-mix(in srgb,var(--{}) {:.0f}%,var(--line))">{}</div>)html",
      depth == 0 ? 0 : -1, depth, name, percent(a), percent(b), 100 * left, 50 * (a + b),
      depth * frame_height, b > a ? "hot" : "cool", a + b > 0 ? 60 * std::sqrt(std::abs(b - a) / (a + b)) : 0,
      name);
  int deepest = depth;
  for (const Flame& callee : node.callees) {
    deepest = std::max(deepest, add_frames(callee, left, depth + 1, html));
    left += (callee.a + callee.b) / 2;
  }
  return deepest;
}

}  // namespace

std::string speed_chart(const Comparison& comparison) {
  std::vector<std::pair<std::string, SpeedReport>> rows;
  const auto add_row = [&](const char* name, const std::optional<SpeedReport>& speed) {
    if (speed && speed->interval) rows.emplace_back(name, *speed);
  };
  add_row("B", comparison.speed);
  if (const auto& isolation = comparison.isolation; isolation && isolation->source && isolation->profile) {
    add_row("B's source", isolation->source->speed);
    add_row("B's profile", isolation->profile->speed);
  }
  if (rows.empty()) return "";
  double reach = 0.02;
  for (const auto& [name, speed] : rows) {
    for (const double end : *speed.interval) reach = std::max(reach, 1.1 * std::abs(std::log(end)));
  }
  const Scale x{-reach, reach, 90, 450};
  std::string shapes;
  int y = row_height / 2;
  for (const auto& [name, speed] : rows) {
    const auto at = [&](double ratio) { return x(std::log(ratio)); };
    const std::string style = "mark " + name_of(speed.verdict);
    shapes += label(80, y, "end", name) + line("rule", x.from, y, x.to, y) +
              line(style, at(speed.low()), y, at(speed.high()), y, 3) +
              dot(style, at(speed.ratio), y, ratio_text(speed)) + label(462, y, "start", ratio_text(speed));
    y += row_height;
  }
  shapes += line("mark", x(0), 0, x(0), y - row_height / 2.0) + label(x.from, y, "start", "slower") +
            label(x(0), y, "middle", "as A") + label(x.to, y, "end", "faster");
  return figure("Speed against A, with its 95% interval", 640, y + 10, shapes);
}

std::string size_chart(const SizeChanges& size) {
  const SectionSize all{"all code", size.a.sections.total(), size.b.sections.total()};
  std::vector<SectionSize> rows = section_sizes(size);
  rows.insert(rows.begin(), all);
  const Scale x{0, static_cast<double>(std::max(all.a, all.b)), 90, 520};
  std::string shapes;
  int y = 6;
  for (const SectionSize& row : rows) {
    const double end_of_a = x(static_cast<double>(row.a));
    const double end_of_b = x(static_cast<double>(row.b));
    shapes += label(80, y + 6, "end", row.name) + line("a", x.from, y, end_of_a, y, 10) +
              line("b", x.from, y + 12, end_of_b, y + 12, 10) +
              label(end_of_a + 6, y, "start", "A " + format_bytes(row.a)) +
              label(end_of_b + 6, y + 12, "start", "B " + format_bytes(row.b));
    y += 32;
  }
  return figure("Bytes of code", 640, y - 10, shapes);
}

std::string trend_charts(const Comparison& comparison) {
  std::vector<Point> code;
  std::vector<Point> inlined;
  std::vector<Point> speed;
  for (const TrendPoint& point : comparison.trends) {
    code.push_back(exact_point(point.generation, point.code_bytes, format_bytes(point.code_bytes)));
    if (point.inlined)
      inlined.push_back(exact_point(point.generation, *point.inlined, std::to_string(*point.inlined)));
    if (!point.speed || !point.speed->interval) continue;
    speed.push_back({.generation = point.generation,
                     .value = point.speed->ratio,
                     .low = point.speed->low(),
                     .high = point.speed->high(),
                     .words = fmt::format("{} against generation {}", ratio_text(point.speed),
                                          number(*point.speed->against))});
  }
  return trend("Speed against what each was compared with", speed, comparison,
               [](double ratio) { return fmt::format("{:.2f}x", ratio); }) +
         trend("Code by generation", code, comparison,
               [](double bytes) { return format_bytes(static_cast<std::uint64_t>(bytes)); }) +
         trend("Inlined calls by generation", inlined, comparison,
               [](double count) { return fmt::format("{:.0f}", count); });
}

std::string flame_graph(const Flame& root) {
  std::string frames;
  const int depth = add_frames(root, 0, 0, frames);
  return fmt::format(R"(<figure><div class="flame" style="height:{}px">{}</div><output>&nbsp;</output>)"
                     "<figcaption>Share of the counts, callers above callees: orange heated, blue cooled. "
                     "Arrow keys move.</figcaption></figure>",
                     (depth + 1) * frame_height, frames);
}

}  // namespace pgoloop::report
