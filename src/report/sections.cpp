#include "sections.hpp"

#include <fmt/core.h>

#include "pgoloop/report/comparison.hpp"

namespace pgoloop::report {
namespace {

constexpr std::size_t max_cell_bytes = 200;

std::string word(const Json& value) {
  const std::string text = value.is_string() ? value.get<std::string>()
                           : value.is_null() ? "-"
                                             : to_text(value);
  return text.size() <= max_cell_bytes ? text : text.substr(0, max_cell_bytes) + "...";
}

// The callers nearest to the function say the most.
std::string end_of_context(const std::string& context) {
  constexpr std::size_t width = 90;
  const std::size_t from =
      context.size() <= width ? std::string::npos : context.find(" > ", context.size() - width);
  return word(from == std::string::npos ? context : "..." + context.substr(from));
}

std::string cost(const Json& speed, const char* side) {
  const double value = speed.at(side);
  return speed.at("metric") == "time" || speed.at("metric") == "cpu" ? fmt::format("{:.3g} s", value)
                                                                     : fmt::format("{:.6g}", value);
}

std::string change(double share) {
  return fmt::format("{:+.1f}%", 100 * share);
}

std::string identity(const Json& side) {
  Strings facts = side.at("labels");
  facts.insert(facts.begin(),
               word(side.at("recipe").is_null() ? side.at("profile_kind") : side.at("recipe")));
  return fmt::format("{} ({})", word(side.at("name")), join(facts, ", "));
}

std::string verdict(const Json& speed) {
  if (speed.is_null()) return "Speed was not measured";
  if (speed.at("interval").is_null()) return "Too few runs fit in the budget to tell";
  if (speed.at("verdict") == "unclear") return "No measurable difference: " + ratio_text(speed);
  return fmt::format("B is {}: {}", word(speed.at("verdict")), ratio_text(speed));
}

Section summary(const Json& comparison) {
  const Json& speed = comparison.at("speed");
  Section section{verdict(speed),
                  {"A is " + identity(comparison.at("a")) + "; B is " + identity(comparison.at("b")) + "."}};
  if (!speed.is_null()) {
    section.lines.push_back(
        fmt::format("Median {}: {} in A and {} in B, from {} in random order{}. The interval is 95%.",
                    speed.at("metric") == "printed" ? "figure" : word(speed.at("metric")),
                    cost(speed, "a_median"), cost(speed, "b_median"), counted(speed.at("pairs"), "pair"),
                    speed.at("ran_out") == true ? ", until the budget ended" : ""));
    if (speed.at("used_build") == false)
      section.lines.emplace_back(
          "The benchmark ran nothing from \"$PGOLOOP_BUILD\", so it says nothing of these builds.");
    if (speed.contains("against"))
      section.lines.emplace_back("This is an earlier measurement, of: " + word(speed.at("command")));
  }
  return section;
}

Section gate(const Json& result) {
  Section section{fmt::format("Generation {} {} the check", word(result.at("generation")),
                              result.at("passed") == true ? "passes" : "FAILS"),
                  {},
                  {{{"CHECK", "RESULT", "WHY"}}}};
  for (const Json& check : result.at("checks"))
    section.tables[0].push_back({check.at("name"), check.at("status"), check.at("message")});
  if (const Json& moved = result.at("promoted"); !moved.is_null()) {
    section.lines.push_back("It now has the label " + word(moved.at("label")) + ".");
    if (!moved.at("from").is_null())
      section.lines.push_back(fmt::format("To roll back: pgoloop label {} {}",
                                          shell_quote(word(moved.at("label"))), word(moved.at("from"))));
  }
  return section;
}

Section cause(const Json& isolation) {
  static const std::map<std::string, std::string> findings = {
      {"source", "The change in source is to blame."},
      {"profile", "The change in profile is to blame."},
      {"both", "The source and the profile each make a difference."},
      {"neither", "Neither the source nor the profile makes a difference alone."}};
  Section section{"Cause", {findings.at(isolation.at("blame"))}};
  if (isolation.at("by") == "inputs") {
    section.lines.emplace_back("They did not both change, so nothing had to be built.");
    return section;
  }
  Table& table = section.tables.emplace_back(Table{{"A WITH B'S", "GENERATION", "SPEED", "CODE"}});
  for (const char* part : {"source", "profile"}) {
    const Json& half = isolation.at(part);
    table.push_back(
        {part, word(half.at("generation")), ratio_text(half.at("speed")), change(half.at("growth"))});
  }
  return section;
}

Section settings(const Json& comparison, std::size_t rows) {
  Strings files = comparison.at("changed_files");
  const std::size_t count = files.size();
  files.resize(std::min(count, rows));
  Section section{
      "Settings and source",
      {count == 0 ? "No source file differs."
                  : fmt::format("{} changed: {}", counted(count, "source file"), join(files, ", "))},
      {{{"SETTING", "A", "B"}}}};
  for (const Json& setting : comparison.at("settings"))
    section.tables[0].push_back({word(setting.at("key")), word(setting.at("a")), word(setting.at("b"))});
  return section;
}

Section profile(const Json& comparison) {
  const Json& profile = comparison.at("profile");
  Section section{
      "Profile",
      {fmt::format("The {} overlap by {}.", word(profile.at("overlap_of")), percent(profile.at("overlap")))}};
  for (const char* side : {"a", "b"}) {
    const Json& stale = comparison.at(side).at("staleness");
    if (!stale.is_null())
      section.lines.push_back(fmt::format("{} of the profile of {} is stale.", percent(stale.at("share")),
                                          word(comparison.at(side).at("name"))));
  }
  for (const auto& [list, heading] : {std::pair{"functions", "FUNCTION"}, {"contexts", "CONTEXT"}}) {
    Table& table = section.tables.emplace_back(Table{{"CHANGE", "A", "B", heading}});
    for (const Json& shift : profile.at(list))
      table.push_back({shift.at("b") > shift.at("a") ? "heated" : "cooled", percent(shift.at("a")),
                       percent(shift.at("b")), end_of_context(shift.at("name"))});
  }
  return section;
}

Section size(const Json& size) {
  Strings parts;
  for (const auto& [name, before] : size.at("a").items()) {
    const Json after = size.at("b").value(name, Json(0));
    if (name != "code" && (before != 0 || after != 0))
      parts.push_back(fmt::format(".{} {} to {}", replace_all(name, "_", "."), format_bytes(before),
                                  format_bytes(after)));
  }
  Section section{"Size",
                  {fmt::format("Code {}: {}.", change(size.at("growth")), join(parts, ", "))},
                  {{{"BYTES", "A", "B", "FUNCTION"}}}};
  for (const Json& function : size.at("functions")) {
    section.tables[0].push_back(
        {fmt::format("{:+}", function.at("b").get<std::int64_t>() - function.at("a").get<std::int64_t>()),
         word(function.at("a")), word(function.at("b")), word(function.at("name"))});
  }
  return section;
}

Section inlining(const Json& inlines) {
  Section section{"Inlining",
                  {fmt::format("Call sites: {} gained, {} lost, {} moved between phases, {} the same.",
                               word(inlines.at("gained")), word(inlines.at("lost")),
                               word(inlines.at("moved")), word(inlines.at("same")))},
                  {{{"CHANGE", "HEAT", "A", "B", "CALLEE", "IN", "AT", "REASON", "SOURCE"}}}};
  for (const Json& site : inlines.at("sites")) {
    const fs::path file = site.at("file").get<std::string>();
    section.tables[0].push_back(
        {site.at("change"), percent(site.at("heat")), site.at("a"), site.at("b"), word(site.at("callee")),
         word(site.at("function")),
         word(file.is_absolute() ? file.filename() : file) + ":" + word(site.at("line")),
         word(site.at("reason")), word(site.at("source"))});
  }
  return section;
}

}  // namespace

std::string percent(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

std::string ratio_text(const Json& speed) {
  if (speed.is_null()) return "-";
  const Json& interval = speed.at("interval");
  return fmt::format("{:.3f}x", speed.at("ratio").get<double>()) +
         (interval.is_null() ? ""
                             : fmt::format(" ({:.3f} to {:.3f})", interval.at(0).get<double>(),
                                           interval.at(1).get<double>()));
}

std::vector<Section> sections_of(const Json& comparison, std::size_t rows) {
  const auto has = [&](const char* part) {
    return comparison.contains(part) && !comparison.at(part).is_null();
  };
  std::vector<Section> sections;
  if (has("a")) sections.push_back(summary(comparison));
  if (has("isolation")) sections.push_back(cause(comparison.at("isolation")));
  if (has("settings")) sections.push_back(settings(comparison, rows));
  if (has("profile")) sections.push_back(profile(comparison));
  if (has("size")) sections.push_back(size(comparison.at("size")));
  if (has("inlines")) sections.push_back(inlining(comparison.at("inlines")));
  if (has("left_out") && !comparison.at("left_out").empty())
    sections.push_back({"Left out", comparison.at("left_out")});
  for (Section& section : sections) {
    std::erase_if(section.tables, [](const Table& table) { return table.size() == 1; });
    for (Table& table : section.tables) {
      if (table.front().front() != "SETTING") table.resize(std::min(table.size() - 1, rows) + 1);
    }
  }
  if (has("checks")) sections.insert(sections.begin(), gate(comparison));
  return sections;
}

}  // namespace pgoloop::report
