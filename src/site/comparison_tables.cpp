#include "comparison_tables.hpp"

#include <fmt/core.h>

#include "charts.hpp"
#include "parts.hpp"
#include "pgoloop/report/sections.hpp"

namespace pgoloop::site {
namespace {

Cell difference(std::int64_t a, std::int64_t b) {
  return figure(static_cast<double>(b - a), (b < a ? "-" : "+") + format_bytes(std::abs(b - a)));
}

Table figure_table(const SpeedReport& speed) {
  Table table("Printed figures", {"Figure", "A", "B", "B is better by"});
  for (const FigureReport& each : speed.figures) {
    table.add({each.name, figure(each.a_median, fmt::format("{:.6g}", each.a_median)),
               figure(each.b_median, fmt::format("{:.6g}", each.b_median)),
               gain(SpeedReport{.verdict = each.verdict, .ratio = each.ratio, .interval = each.interval})});
  }
  return table;
}

Table isolation_table(const Isolation& isolation, const Links& links) {
  Table table("A, built with one part of B", {"With B's", "Generation", "Gain", "Code"});
  for (const auto& [part, build] : {std::pair{"source", isolation.source}, {"profile", isolation.profile}}) {
    if (!build) continue;
    table.add({part, Cell(std::to_string(number(build->generation)), links.generation(build->generation)),
               gain(build->speed), figure(build->growth, signed_percent(build->growth))});
  }
  return table;
}

Document inlining_part(const Comparison& comparison, const Links& links) {
  static const Strings fates = {"no decision", "a call", "inlined in postlink", "inlined in prelink"};
  const InlineChanges& inlines = *comparison.inlines;
  Table table("Call sites", {"Change", "Callee", "In", "At", "Heat", "In B", "Source"});
  for (const auto& [site, source] : inlines.sites) {
    const ComparedSide& side = site.b == compare::Fate::Absent ? comparison.a : comparison.b;
    const std::string reason = site.b == compare::Fate::Absent ? "" : " (" + site.reason + ")";
    table.add({name_of(site.change), code(site.callee), code(site.function),
               place(site.file, site.line, links.source(*side.generation, site.file, site.line)),
               share(site.heat), fates.at(static_cast<std::size_t>(site.b)) + reason,
               code(source.value_or(""))});
  }
  table.is_start_of(inlines.gained + inlines.lost + inlines.moved + inlines.same);
  return {{"gained", grouped(inlines.gained)},
          {"lost", grouped(inlines.lost)},
          {"moved", grouped(inlines.moved)},
          {"same", grouped(inlines.same)},
          {"sites", table}};
}

Table shift_table(const std::string& heading, const std::vector<FunctionChange<double>>& shifts,
                  std::size_t in_all) {
  Table table(heading + "s that heated or cooled", {heading, "A", "B", "Change"});
  for (const auto& [name, a, b] : shifts)
    table.add({code(name), share(a), share(b), figure(b - a, fmt::format("{:+.1f} points", 100 * (b - a)))});
  table.is_start_of(in_all);
  return table;
}

Document profile_part(const Comparison& comparison) {
  static const Strings owners = {"A's", "B's", "the"};
  std::vector<Document> flames;
  for (const compare::FlameGraph& graph : comparison.flames)
    flames.push_back(flame_part(graph, owners.at(static_cast<std::size_t>(graph.sides))));
  Document part = {{"flames", flames}};
  if (const auto& profile = comparison.profile) {
    part.add({{"overlap", profile->count_alike ? percent(profile->overlap) : ""},
              {"are_unlike", !profile->count_alike},
              {"shifts", std::vector{shift_table("Function", profile->functions, profile->functions_in_all),
                                     shift_table("Context", profile->contexts, profile->contexts_in_all)}}});
  }
  return part;
}

std::vector<Table> size_tables(const SizeChanges& size) {
  Table sections("Sections", {"Section", "A", "B", "Change"});
  for (const auto& [name, a, b] : report::section_sizes(size))
    sections.add({code(name), bytes(a), bytes(b),
                  difference(static_cast<std::int64_t>(a), static_cast<std::int64_t>(b))});
  Table functions("Functions that grew or shrank", {"Function", "A", "B", "Change"});
  for (const auto& [name, a, b] : size.functions)
    functions.add({code(name), bytes(a), bytes(b), difference(a, b)});
  functions.is_start_of(size.functions_in_all);
  return {sections, functions};
}

Document inputs_part(const Comparison& comparison, const Links& links) {
  Table settings("Settings", {"Setting", "A", "B"});
  for (const SettingChange& each : *comparison.settings)
    settings.add({code(each.key), code(each.a.word()), code(each.b.word())});
  Table files("Source files that changed", {"File"});
  for (const std::string& file : *comparison.changed_files) {
    if (files.size() < max_rows) files.add({code(file, links.source(*comparison.b.generation, file, 1))});
  }
  files.is_start_of(comparison.changed_files->size());
  return {{"settings", settings}, {"files", files}};
}

}  // namespace

Document comparison_tables(const Comparison& comparison, const Links& links) {
  Document tables = {{"left_out", comparison.left_out}, {"has_left_out", !comparison.left_out.empty()}};
  if (comparison.speed) tables.add({{"figures", figure_table(*comparison.speed)}});
  if (const auto& isolation = comparison.isolation)
    tables.add(
        {{"blame", report::blame_text(isolation->blame)}, {"isolation", isolation_table(*isolation, links)}});
  if (comparison.inlines) tables.add({{"inlining", inlining_part(comparison, links)}});
  if (!comparison.flames.empty()) tables.add({{"profile", profile_part(comparison)}});
  if (comparison.size) tables.add({{"sizes", size_tables(*comparison.size)}});
  if (comparison.settings) tables.add({{"inputs", inputs_part(comparison, links)}});
  return tables;
}

}  // namespace pgoloop::site
