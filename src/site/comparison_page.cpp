// The summary at the top of a comparison's page.
#include <fmt/core.h>

#include <cmath>

#include "charts.hpp"
#include "comparison_tables.hpp"
#include "parts.hpp"
#include "pgoloop/compare/profiles.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/report/risks.hpp"
#include "pgoloop/report/sections.hpp"
#include "render.hpp"
#include "suspects.hpp"

namespace pgoloop::site {
namespace {

constexpr std::int64_t generations_in_trends = 40;
constexpr int lines_around_a_suspect = 3;

std::string name_of_side(const ComparedSide& side) {
  return side.labels.empty() ? side.name : side.labels.front();
}

// What `compare` takes for it.
std::string word_for(const ComparedSide& side) {
  if (side.generation) return std::to_string(number(*side.generation));
  return side.profile_kind ? shell_quote(side.name) : "reference";
}

std::string headline(const Comparison& comparison) {
  const std::string a = name_of_side(comparison.a);
  const std::string b = name_of_side(comparison.b);
  const std::optional<SpeedReport>& speed = comparison.speed;
  if (!speed) return fmt::format("{} against {}: speed was not measured", b, a);
  if (!speed->interval) return fmt::format("{} against {}: too few runs to tell", b, a);
  if (speed->verdict == compare::Verdict::Unclear)
    return fmt::format("No measurable difference between {} and {}", b, a);
  // As for max_slowdown, a slowdown is the time that it adds.
  const double change = std::max(speed->ratio, 1 / speed->ratio) - 1;
  return fmt::format("{} is {} {} than {}", b, percent(change), name_of(speed->verdict), a);
}

std::string without_suspects(const Comparison& comparison) {
  Strings compared;
  if (comparison.settings) compared.emplace_back("source and settings");
  if (comparison.profile && compare::count_alike(*comparison.a.profile_kind, *comparison.b.profile_kind))
    compared.emplace_back("hot code");
  if (comparison.inlines) compared.emplace_back("inlining");
  if (!compared.empty())
    return "No change stands out in what could be compared: " + join(compared, ", ") + ".";
  if (word_for(comparison.a) == "reference" || word_for(comparison.b) == "reference")
    return "The reference has the same source and the project's own flags, so any difference is from "
           "pgoloop's.";
  return "The two have nothing that could be compared.";
}

Document gate_part(const GateReport& gate) {
  Table table("Thresholds", {"Threshold", "Result", "Why"});
  for (const Check& check : gate.checks)
    table.add({code(check.name), status(name_of(check.status)), check.message});
  return {{"generation", gate.generation},
          {"passed", gate.passed},
          {"checks", table},
          {"promoted", gate.promoted}};
}

class Summary {
 public:
  Summary(const Site& site, const Comparison& comparison)
      : site_(site), links_(site), comparison_(comparison) {
    if (!comparison.a.generation && !comparison.b.generation) return;
    store_.emplace(site.workspace.store, store::Purpose::Read);
    if (comparison.a.generation) a_ = load_generation(*store_, *comparison.a.generation);
    if (comparison.b.generation) b_ = load_generation(*store_, *comparison.b.generation);
  }

  Document values() const {
    const Strings all_risks = risks();
    const std::vector<Document> all_suspects = suspects();
    const std::vector<Chart> charts = trends();
    Document values = {{"a", side(comparison_.a, a_)},
                       {"b", side(comparison_.b, b_)},
                       {"speed", speed()},
                       {"risks", all_risks},
                       {"has_risks", !all_risks.empty()},
                       {"suspects", all_suspects},
                       {"without_suspects", without_suspects(comparison_)},
                       {"trends", charts},
                       {"has_trends", !charts.empty()},
                       {"are_built", comparison_.size.has_value()}};
    if (const auto& size = comparison_.size) {
      values.add({{"size", Document{{"growth", signed_percent(size->growth)},
                                    {"from", format_bytes(size->a.sections.total())},
                                    {"to", format_bytes(size->b.sections.total())}}}});
    }
    return values;
  }

 private:
  Document side(const ComparedSide& side, const std::optional<store::Generation>& generation) const {
    const bool has_stages = generation && generation->products.build_directory;
    return {{"identity", report::identity(side)},
            {"word", word_for(side)},
            {"link", generation ? links_.generation(generation->id) : ""},
            {"cost", has_stages ? cost_of(*generation) : Document::null()}};
  }

  Document speed() const {
    if (!comparison_.speed) return Document::null();
    const SpeedReport& speed = *comparison_.speed;
    return {
        {"gain", signed_percent(speed.ratio - 1)},
        {"interval",
         speed.interval ? signed_percent(speed.low() - 1) + " to " + signed_percent(speed.high() - 1) : ""},
        {"added_time", speed.ratio < 1 ? percent(1 / speed.ratio - 1) : ""},
        {"tone", tone_of(name_of(speed.verdict))},
        {"command", printable(speed.command)},
        {"method", report::method_of(speed).front()},
        {"is_earlier", speed.against.has_value()}};
  }

  Strings risks() const {
    Strings all;
    if (comparison_.speed && !comparison_.speed->used_build)
      all.emplace_back("The benchmark ran nothing from the builds, so it says nothing of them.");
    if (!b_) return all;
    const std::vector<collect::Workload> workloads = config::plan_of(*b_).value_or(Plan()).workloads;
    if (comparison_.speed &&
        std::ranges::count(workloads, comparison_.speed->command, &collect::Workload::command) > 0)
      all.emplace_back("The benchmark is B's own training, so other input may gain less.");
    append(all, report::risks_of(*b_));
    return all;
  }

  std::vector<Document> suspects() const {
    std::vector<Document> list;
    for (const Suspect& suspect : suspects_in(comparison_)) {
      Document values = {{"sentence", printable(suspect.sentence)}, {"place", Document::null()}};
      if (const auto& generation = suspect.is_in_a ? a_ : b_; generation && !suspect.file.empty()) {
        values.add({{"place", place(suspect.file, suspect.line,
                                    links_.source(generation->id, suspect.file, suspect.line))},
                    {"excerpt", source_excerpt(site_, *store_, *generation, suspect.file, suspect.line,
                                               lines_around_a_suspect)}});
      }
      list.push_back(values);
    }
    return list;
  }

  std::vector<Chart> trends() const {
    if (!store_) return {};
    std::vector<Chart> charts = history_charts(*store_, generations_in_trends, links_);
    if (a_ && b_ && comparison_.speed) {
      // The headline's own comes first, whether or not the store could keep it.
      std::vector<store::StoredSpeed> speeds = recent_speeds(*store_, max_speeds);
      speeds.insert(speeds.begin(), {a_->id, b_->id, *comparison_.speed});
      const SpeedSeries series = series_against(a_->id, *comparison_.speed, speeds);
      if (!series.points.empty()) charts.insert(charts.begin(), speed_chart(series, links_));
    }
    for (Chart& chart : charts) {
      if (a_) chart.mark(a_->id, "A");
      if (b_) chart.mark(b_->id, "B");
    }
    return charts;
  }

  const Site& site_;
  Links links_;
  const Comparison& comparison_;
  std::optional<store::Store> store_;
  std::optional<store::Generation> a_;
  std::optional<store::Generation> b_;
};

}  // namespace

std::string comparison_page(const Site& site, const report::Verdict& verdict) {
  Page page{.name = "comparison"};
  if (const auto& gate = verdict.gate) {
    page.title = fmt::format("Generation {} {} the check", number(gate->generation),
                             gate->passed ? "passes" : "fails");
    page.content.add({{"gate", gate_part(*gate)}});
  }
  if (const auto& comparison = verdict.comparison) {
    page.title = headline(*comparison);
    Document values = Summary(site, *comparison).values();
    values.add(comparison_tables(*comparison, Links(site)));
    page.content.add({{"comparison", values}});
  }
  return render(site, page);
}

}  // namespace pgoloop::site
