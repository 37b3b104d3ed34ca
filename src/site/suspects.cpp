#include "suspects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "pgoloop/support/sorting.hpp"

namespace pgoloop::site {
namespace {

using compare::Change;

constexpr std::size_t max_named = 4;
constexpr std::size_t max_calls = 4;
constexpr std::size_t max_functions = 2;
constexpr double least_heat = 0.01;
constexpr double least_shift = 0.02;

void add_inputs(const Comparison& comparison, std::vector<Suspect>& suspects) {
  Strings keys;
  for (const SettingChange& setting : comparison.settings.value_or(std::vector<SettingChange>())) {
    if (setting.key == "recipe")
      suspects.push_back(
          {fmt::format("The recipe changed from {} to {}.", setting.a.word(), setting.b.word())});
    if (setting.key != "recipe" && setting.key != "stages" && setting.key != "source.revision")
      keys.push_back(setting.key);
  }
  if (!keys.empty()) suspects.push_back({"Settings changed: " + join_first(keys, max_named) + "."});
  if (const Strings files = comparison.changed_files.value_or(Strings()); !files.empty())
    suspects.push_back({"The source changed: " + join_first(files, max_named) + "."});
}

void add_calls(const Comparison& comparison, std::vector<Suspect>& suspects) {
  // A call that an edit has moved is gone from one place and new at another, and is inlined as before.
  std::set<std::tuple<Change, std::string, std::string>> on_one_side;
  const auto is_on_one_side = [](const compare::SiteChange& site) {
    return site.a == compare::Fate::Absent || site.b == compare::Fate::Absent;
  };
  for (const CallSiteChange& each : comparison.inlines->sites) {
    if (is_on_one_side(each.site))
      on_one_side.emplace(each.site.change, each.site.function, each.site.callee);
  }
  std::vector<compare::SiteChange> sites;
  for (const CallSiteChange& each : comparison.inlines->sites) {
    const compare::SiteChange& site = each.site;
    const bool has_flipped = site.change == Change::Gained || site.change == Change::Lost;
    const Change opposite = site.change == Change::Gained ? Change::Lost : Change::Gained;
    const bool was_moved =
        is_on_one_side(site) && on_one_side.contains({opposite, site.function, site.callee});
    if (has_flipped && !was_moved && site.heat >= least_heat) sites.push_back(site);
  }
  // More inlining is usually faster, so a change of the other kind counts half.
  const compare::Verdict verdict = comparison.speed ? comparison.speed->verdict : compare::Verdict::Unclear;
  stable_sort_by(sites, std::greater<>(), [&](const compare::SiteChange& site) {
    const compare::Verdict against =
        site.change == Change::Gained ? compare::Verdict::Slower : compare::Verdict::Faster;
    return verdict == against ? site.heat / 2 : site.heat;
  });
  sites.resize(std::min(sites.size(), max_calls));
  for (const compare::SiteChange& site : sites) {
    suspects.push_back(
        {fmt::format("{} is {} inlined into {}. That call has {} of the hottest one's count.", site.callee,
                     site.change == Change::Gained ? "now" : "no longer", site.function, percent(site.heat)),
         site.file, site.line, site.b == compare::Fate::Absent});
  }
}

// A profile has no lines, so a function is shown where it is called.
void add_functions(const Comparison& comparison, std::vector<Suspect>& suspects) {
  const std::vector<CallSiteChange> sites = comparison.inlines.value_or(InlineChanges()).sites;
  std::size_t added = 0;
  for (const FunctionChange<double>& function : comparison.profile->functions) {
    if (std::abs(function.b - function.a) < least_shift || ++added > max_functions) return;
    Suspect& suspect = suspects.emplace_back(Suspect{fmt::format(
        "{} went from {} to {} of the profile.", function.name, percent(function.a), percent(function.b))});
    const auto call = std::ranges::find_if(
        sites, [&](const CallSiteChange& each) { return each.site.callee == function.name; });
    if (call != sites.end())
      suspect = {suspect.sentence, call->site.file, call->site.line, call->site.b == compare::Fate::Absent};
  }
}

}  // namespace

std::vector<Suspect> suspects_in(const Comparison& comparison) {
  std::vector<Suspect> suspects;
  add_inputs(comparison, suspects);
  if (comparison.inlines) add_calls(comparison, suspects);
  if (comparison.profile) add_functions(comparison, suspects);
  return suspects;
}

}  // namespace pgoloop::site
