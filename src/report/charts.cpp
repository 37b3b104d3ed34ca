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
  std::int64_t generation = 0;
  double value = 0;
  double low = 0;
  double high = 0;
  std::string words;
};

std::string trend(const std::string& caption, const std::vector<Point>& points, const Json& comparison,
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
    const std::string style = comparison.at("b").at("generation") == point.generation   ? "b"
                              : comparison.at("a").at("generation") == point.generation ? "a"
                                                                                        : "mark";
    if (i > 0)
      shapes.insert(
          0, line("rule", x(static_cast<double>(i - 1)), y(points[i - 1].value), at, y(point.value), 2));
    shapes += line(style, at, y(point.low), at, y(point.high)) +
              dot(style, at, y(point.value), fmt::format("generation {}: {}", point.generation, point.words));
    if (points.size() <= 12 || i == 0 || i + 1 == points.size())
      shapes += label(at, 106, "middle", std::to_string(point.generation));
  }
  return figure(caption, 340, 116, shapes);
}

// Its width is the mean of its two shares, so that callees always fit under their caller.
int add_frames(const Json& node, double left, int depth, std::string& html) {
  const double a = node.at("a");
  const double b = node.at("b");
  const std::string name = escape(node.at("name").get<std::string>().substr(0, 200));
  html += fmt::format(
      R"html(<div tabindex="{}" data-depth="{}" title="{}: {} in A, {} in B" style="left:{:.2f}%;width:{:.2f}%;top:{}px;)html"
      R"html(background:color-mix(in srgb,var(--{}) {:.0f}%,var(--line))">{}</div>)html",
      depth == 0 ? 0 : -1, depth, name, percent(a), percent(b), 100 * left, 50 * (a + b),
      depth * frame_height, b > a ? "hot" : "cool", a + b > 0 ? 60 * std::sqrt(std::abs(b - a) / (a + b)) : 0,
      name);
  int deepest = depth;
  for (const Json& callee : node.at("callees")) {
    deepest = std::max(deepest, add_frames(callee, left, depth + 1, html));
    left += (callee.at("a").get<double>() + callee.at("b").get<double>()) / 2;
  }
  return deepest;
}

}  // namespace

std::string speed_chart(const Json& comparison) {
  std::vector<std::pair<std::string, Json>> rows = {{"B", comparison.at("speed")}};
  for (const std::string part : {"source", "profile"})
    rows.emplace_back("B's " + part, comparison.contains(Json::json_pointer("/isolation/" + part + "/speed"))
                                         ? comparison["isolation"][part]["speed"]
                                         : Json());
  std::erase_if(rows,
                [](const auto& row) { return row.second.is_null() || row.second.at("interval").is_null(); });
  if (rows.empty()) return "";
  double reach = 0.02;
  for (const auto& [name, speed] : rows) {
    for (const double end : speed.at("interval")) reach = std::max(reach, 1.1 * std::abs(std::log(end)));
  }
  const Scale x{-reach, reach, 90, 450};
  std::string shapes;
  int y = row_height / 2;
  for (const auto& [name, speed] : rows) {
    const auto at = [&](const Json& ratio) { return x(std::log(ratio.get<double>())); };
    const std::string style = "mark " + speed.at("verdict").get<std::string>();
    shapes += label(80, y, "end", name) + line("rule", x.from, y, x.to, y) +
              line(style, at(speed.at("interval").at(0)), y, at(speed.at("interval").at(1)), y, 3) +
              dot(style, at(speed.at("ratio")), y, ratio_text(speed)) +
              label(462, y, "start", ratio_text(speed));
    y += row_height;
  }
  shapes += line("mark", x(0), 0, x(0), y - row_height / 2.0) + label(x.from, y, "start", "slower") +
            label(x(0), y, "middle", "as A") + label(x.to, y, "end", "faster");
  return figure("Speed against A, with its 95% interval", 640, y + 10, shapes);
}

std::string size_chart(const Json& size) {
  const Scale x{0, std::max(size.at("a").at("code").get<double>(), size.at("b").at("code").get<double>()), 90,
                520};
  std::string shapes;
  int y = 6;
  for (const auto& [name, before] : size.at("a").items()) {
    const Json after = size.at("b").value(name, Json(0));
    if (before == 0 && after == 0) continue;
    shapes += label(80, y + 6, "end", name == "code" ? "all code" : "." + replace_all(name, "_", ".")) +
              line("a", x.from, y, x(before), y, 10) + line("b", x.from, y + 12, x(after), y + 12, 10) +
              label(x(before) + 6, y, "start", "A " + format_bytes(before)) +
              label(x(after) + 6, y + 12, "start", "B " + format_bytes(after));
    y += 32;
  }
  return figure("Bytes of code", 640, y - 10, shapes);
}

std::string trend_charts(const Json& comparison) {
  std::vector<Point> code;
  std::vector<Point> inlined;
  std::vector<Point> speed;
  for (const Json& point : comparison.value("trends", Json::array())) {
    const std::int64_t generation = point.at("generation");
    const Json& bytes = point.at("code");
    code.push_back({generation, bytes, bytes, bytes, format_bytes(bytes)});
    if (const Json& count = point.at("inlined"); count.is_number())
      inlined.push_back({generation, count, count, count, to_text(count)});
    if (const Json& measured = point.at("speed"); !measured.is_null() && !measured.at("interval").is_null()) {
      speed.push_back({generation, measured.at("ratio"), measured.at("interval").at(0),
                       measured.at("interval").at(1),
                       ratio_text(measured) + " against generation " + to_text(measured.at("against"))});
    }
  }
  return trend("Speed against what each was compared with", speed, comparison,
               [](double ratio) { return fmt::format("{:.2f}x", ratio); }) +
         trend("Code by generation", code, comparison,
               [](double bytes) { return format_bytes(static_cast<std::uint64_t>(bytes)); }) +
         trend("Inlined calls by generation", inlined, comparison,
               [](double count) { return fmt::format("{:.0f}", count); });
}

std::string flame_graph(const Json& root) {
  std::string frames;
  const int depth = add_frames(root, 0, 0, frames);
  return fmt::format(R"(<figure><div class="flame" style="height:{}px">{}</div><output>&nbsp;</output>)"
                     "<figcaption>Share of the counts, callers above callees: orange heated, blue cooled. "
                     "Arrow keys move.</figcaption></figure>",
                     (depth + 1) * frame_height, frames);
}

}  // namespace pgoloop::report
