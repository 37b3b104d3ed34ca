#include "pgoloop/report/sections.hpp"

#include <fmt/core.h>

namespace pgoloop::report {
namespace {

constexpr std::size_t max_cell_bytes = 200;

std::string cell(const std::string& text) {
  return text.size() <= max_cell_bytes ? text : text.substr(0, max_cell_bytes) + "...";
}

// The callers nearest to the function say the most.
std::string end_of_context(const std::string& context) {
  constexpr std::size_t width = 90;
  const std::size_t from =
      context.size() <= width ? std::string::npos : context.find(" > ", context.size() - width);
  return cell(from == std::string::npos ? context : "..." + context.substr(from));
}

std::string cost(const SpeedReport& speed, double value) {
  const bool is_time = speed.metric == "time" || speed.metric == "cpu";
  return is_time ? fmt::format("{:.3g} s", value) : fmt::format("{:.6g}", value);
}

std::string change(double share) {
  return fmt::format("{:+.1f}%", 100 * share);
}

std::string headline(const std::optional<SpeedReport>& speed) {
  if (!speed) return "Speed was not measured";
  if (!speed->interval) return "Too few runs fit in the budget to tell";
  if (speed->verdict == compare::Verdict::Unclear) return "No measurable difference: " + ratio_text(speed);
  return fmt::format("B is {}: {}", name_of(speed->verdict), ratio_text(speed));
}

Section speed_section(const Comparison& comparison) {
  Section section{.title = headline(comparison.speed),
                  .lines = {"A is " + identity(comparison.a) + "; B is " + identity(comparison.b) + "."},
                  .may_be_cut = false};
  if (!comparison.speed) return section;
  const SpeedReport& speed = *comparison.speed;
  append(section.lines, method_of(speed));
  Table& figures = section.tables.emplace_back(Table{{"FIGURE", "A", "B", "B IS", "BY"}});
  for (const FigureReport& figure : speed.figures) {
    static const Strings words = {"better", "worse", "no different"};
    figures.push_back({cell(figure.name), fmt::format("{:.6g}", figure.a_median),
                       fmt::format("{:.6g}", figure.b_median),
                       figure.interval ? words.at(static_cast<std::size_t>(figure.verdict)) : "unknown",
                       ratio_text(SpeedReport{.ratio = figure.ratio, .interval = figure.interval})});
  }
  return section;
}

Section gate_section(const GateReport& gate) {
  Table table = {{"CHECK", "RESULT", "WHY"}};
  for (const Check& check : gate.checks) table.push_back({check.name, name_of(check.status), check.message});
  Section section{.title = fmt::format("Generation {} {} the check", number(gate.generation),
                                       gate.passed ? "passes" : "FAILS"),
                  .tables = {table}};
  if (!gate.promoted) return section;
  const auto& [label, from] = *gate.promoted;
  section.lines.push_back("It now has the label " + label + ".");
  if (from)
    section.lines.push_back(
        fmt::format("To roll back: pgoloop label {} {}", shell_quote(label), number(*from)));
  return section;
}

Section cause_section(const Isolation& isolation) {
  Section section{.title = "Cause", .lines = {blame_text(isolation.blame)}};
  if (!isolation.source || !isolation.profile) {
    section.lines.emplace_back("They did not both change, so nothing had to be built.");
    return section;
  }
  const auto row = [](const char* part, const CrossedBuild& build) {
    return Strings{part, std::to_string(number(build.generation)), ratio_text(build.speed),
                   change(build.growth)};
  };
  section.tables.push_back({{"A WITH B'S", "GENERATION", "SPEED", "CODE"},
                            row("source", *isolation.source),
                            row("profile", *isolation.profile)});
  return section;
}

Section settings_section(const std::vector<SettingChange>& settings, const Strings& files, std::size_t rows) {
  const std::size_t count = files.size();
  const std::string source =
      count == 0 ? "No source file differs."
                 : fmt::format("{} changed: {}", counted(count, "source file"), join_first(files, rows));
  Table table = {{"SETTING", "A", "B"}};
  for (const SettingChange& setting : settings)
    table.push_back({cell(setting.key), cell(setting.a.word()), cell(setting.b.word())});
  return {.title = "Settings and source", .lines = {source}, .tables = {table}, .may_be_cut = false};
}

Table shift_table(const char* heading, const std::vector<FunctionChange<double>>& shifts) {
  Table table = {{"CHANGE", "A", "B", heading}};
  for (const FunctionChange<double>& shift : shifts)
    table.push_back({shift.b > shift.a ? "heated" : "cooled", percent(shift.a), percent(shift.b),
                     end_of_context(shift.name)});
  return table;
}

Section profile_section(const Comparison& comparison) {
  const ProfileChanges& profile = *comparison.profile;
  Section section{
      .title = "Profile",
      .lines =
          {profile.count_alike
               ? fmt::format("The {} overlap by {}.", profile.overlap_of, percent(profile.overlap))
               : "These two kinds of profile count different things, so their shares cannot be compared."},
      .tables = {shift_table("FUNCTION", profile.functions), shift_table("CONTEXT", profile.contexts)}};
  for (const ComparedSide* side : {&comparison.a, &comparison.b}) {
    if (!side->staleness) continue;
    section.lines.push_back(
        fmt::format("{} of the profile of {} is stale.", percent(side->staleness->share), cell(side->name)));
  }
  return section;
}

Section size_section(const SizeChanges& size) {
  Strings parts;
  for (const SectionSize& part : section_sizes(size))
    parts.push_back(fmt::format("{} {} to {}", part.name, format_bytes(part.a), format_bytes(part.b)));
  Table table = {{"BYTES", "A", "B", "FUNCTION"}};
  for (const auto& [name, a, b] : size.functions)
    table.push_back({fmt::format("{:+}", b - a), std::to_string(a), std::to_string(b), cell(name)});
  return {.title = "Size",
          .lines = {fmt::format("Code {}: {}.", change(size.growth), join(parts, ", "))},
          .tables = {table}};
}

Section inlining_section(const InlineChanges& inlines) {
  Table table = {{"CHANGE", "HEAT", "A", "B", "CALLEE", "IN", "AT", "REASON", "SOURCE"}};
  for (const auto& [site, source] : inlines.sites) {
    const fs::path file = site.file;
    const std::string place =
        fmt::format("{}:{}", cell(file.is_absolute() ? file.filename() : file), site.line);
    table.push_back({name_of(site.change), percent(site.heat), name_of(site.a), name_of(site.b),
                     cell(site.callee), cell(site.function), place, cell(site.reason),
                     cell(source.value_or("-"))});
  }
  return {.title = "Inlining",
          .lines = {fmt::format("Call sites: {} gained, {} lost, {} moved between phases, {} the same.",
                                inlines.gained, inlines.lost, inlines.moved, inlines.same)},
          .tables = {table}};
}

std::vector<Section> sections_of(const Comparison& comparison, std::size_t rows) {
  std::vector<Section> sections = {speed_section(comparison)};
  if (comparison.isolation) sections.push_back(cause_section(*comparison.isolation));
  if (comparison.settings)
    sections.push_back(settings_section(*comparison.settings, *comparison.changed_files, rows));
  if (comparison.profile) sections.push_back(profile_section(comparison));
  if (comparison.size) sections.push_back(size_section(*comparison.size));
  if (comparison.inlines) sections.push_back(inlining_section(*comparison.inlines));
  if (!comparison.left_out.empty()) sections.push_back({.title = "Left out", .lines = comparison.left_out});
  for (Section& section : sections) {
    std::erase_if(section.tables, [](const Table& table) { return table.size() == 1; });
    const auto is_long = [&](const Table& table) { return table.size() - 1 > rows; };
    if (!section.may_be_cut || std::ranges::none_of(section.tables, is_long)) continue;
    for (Table& table : section.tables) table.resize(std::min(table.size() - 1, rows) + 1);
    section.lines.push_back(fmt::format("Only the first {} rows are shown; --html has more.", rows));
  }
  return sections;
}

}  // namespace

std::string ratio_text(const std::optional<SpeedReport>& speed) {
  if (!speed) return "-";
  if (!speed->interval) return fmt::format("{:.3f}x", speed->ratio);
  return fmt::format("{:.3f}x ({:.3f} to {:.3f})", speed->ratio, speed->low(), speed->high());
}

std::string identity(const ComparedSide& side) {
  if (!side.recipe && !side.profile_kind) return side.name + ": the project's own flags";
  Strings facts = {side.recipe ? cell(*side.recipe) : name_of(side.profile_kind.value())};
  append(facts, side.labels);
  return fmt::format("{} ({})", cell(side.name), join(facts, ", "));
}

Strings method_of(const SpeedReport& speed) {
  Strings lines = {
      fmt::format("Median {}: {} in A and {} in B, from {} in random order{}. The interval is 95%.",
                  speed.metric == "printed" ? "figure" : speed.metric, cost(speed, speed.a_median),
                  cost(speed, speed.b_median), counted(speed.pairs, "pair"),
                  speed.ran_out ? ", until the budget ended" : "")};
  if (!speed.used_build)
    lines.emplace_back(
        "The benchmark ran nothing from \"$PGOLOOP_BUILD\", so it says nothing of these builds.");
  if (speed.against) lines.push_back("This is an earlier measurement, of: " + cell(speed.command));
  return lines;
}

std::string blame_text(Blame blame) {
  static const std::map<Blame, std::string> findings = {
      {Blame::Source, "The change in source is to blame."},
      {Blame::Profile, "The change in profile is to blame."},
      {Blame::Both, "The source and the profile each make a difference."},
      {Blame::Neither, "Neither the source nor the profile makes a difference alone."}};
  return findings.at(blame);
}

std::vector<SectionSize> section_sizes(const SizeChanges& size) {
  const CodeSizes& a = size.a.sections;
  const CodeSizes& b = size.b.sections;
  std::vector<SectionSize> sizes = {{".text", a.text, b.text},
                                    {".text.hot", a.text_hot, b.text_hot},
                                    {".text.split", a.text_split, b.text_split},
                                    {".text.unlikely", a.text_unlikely, b.text_unlikely}};
  std::erase_if(sizes, [](const SectionSize& each) { return each.a == 0 && each.b == 0; });
  return sizes;
}

std::vector<Section> sections_of(const Verdict& verdict, std::size_t rows) {
  std::vector<Section> sections;
  if (verdict.comparison) sections = sections_of(*verdict.comparison, rows);
  if (verdict.gate) sections.insert(sections.begin(), gate_section(*verdict.gate));
  return sections;
}

}  // namespace pgoloop::report
