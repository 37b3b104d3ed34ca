// The causes in a comparison: settings, source, profile, size and inlining.
#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "pgoloop/compare/profiles.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/store/speeds.hpp"
#include "pgoloop/support/sorting.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"
#include "pgoloop/workflows/comparison.hpp"
#include "pgoloop/workflows/sources.hpp"

namespace pgoloop::workflows {
namespace {

using store::Generation;

constexpr std::size_t max_listed = 50;
constexpr std::size_t max_on_a_page = 1000;

ComparedSide side_of(const Subject& subject) {
  ComparedSide side{.name = subject.name};
  if (subject.profile) side.profile_kind = subject.profile->kind;
  if (const auto& generation = subject.generation; generation && !subject.is_reference) {
    side.generation = generation->id;
    side.recipe = generation->origin.recipe;
    side.labels = generation->labels;
    side.staleness = generation->products.report.staleness;
  }
  return side;
}

std::optional<std::string> revision_of(const store::GenerationOrigin& origin) {
  if (!origin.source_revision) return std::nullopt;
  return origin.source_revision->substr(0, 10) + (origin.source_dirty == true ? "+edits" : "");
}

// With the hash of its lines if both sides have one, since a file may have been edited between the two.
std::optional<std::string> replay_of(const Generation& generation, const Generation& other) {
  const std::optional<ReplayReport>& replay = generation.products.report.replay;
  const std::optional<ReplayReport>& other_s = other.products.report.replay;
  if (!replay) return std::nullopt;
  if (!replay->lines_hash || !other_s || !other_s->lines_hash) return replay->source;
  return fmt::format("{} ({:.8})", replay->source, replay->lines_hash->hex);
}

std::vector<SettingChange> setting_changes(const Generation& a, const Generation& b) {
  // What one side did not record is taken from the other, so that it does not count as a difference.
  Plan plan_a = config::plan_of(a, config::plan_of(b).value_or(Plan())).value_or(Plan());
  const Plan plan_b = config::plan_of(b, plan_a).value_or(Plan());
  // Nor does what one side had no use for.
  if (!a.products.report.sampling || !b.products.report.sampling) plan_a.sampling = plan_b.sampling;
  if (plan_a.workloads.empty() || plan_b.workloads.empty()) plan_a.workloads = plan_b.workloads;

  std::vector<SettingChange> changes = config::changed_settings(plan_a, plan_b);
  const auto add_if_different = [&](const char* key, const auto& in_a, const auto& in_b) {
    if (in_a != in_b) changes.push_back({key, Document::of(in_a), Document::of(in_b)});
  };
  const store::ToolchainRecord& tools_a = a.origin.toolchain;
  const store::ToolchainRecord& tools_b = b.origin.toolchain;
  add_if_different("toolchain.version", tools_a.version, tools_b.version);
  add_if_different("toolchain.identity", tools_a.identity.hex.substr(0, 8),
                   tools_b.identity.hex.substr(0, 8));
  add_if_different("source.revision", revision_of(a.origin), revision_of(b.origin));
  add_if_different("replay", replay_of(a, b), replay_of(b, a));
  std::ranges::sort(changes, {}, &SettingChange::key);
  return changes;
}

std::size_t most_listed(Depth depth) {
  return depth == Depth::Page ? max_on_a_page : max_listed;
}

std::vector<FunctionChange<double>> first_of(const std::vector<compare::Shift>& shifts, Depth depth) {
  std::vector<FunctionChange<double>> changes;
  for (const compare::Shift& shift : shifts) {
    if (changes.size() < most_listed(depth)) changes.push_back({shift.name, shift.a, shift.b});
  }
  return changes;
}

// By function, with the cold part that was split off it. Empty if the binaries have no symbols.
std::map<std::string, std::int64_t> bytes_by_function(const store::Store& store,
                                                      const Generation& generation) {
  const Report& report = generation.products.report;
  const fs::path with_symbols = report.unstripped_directory ? store.root() / *report.unstripped_directory
                                                            : *generation.products.build_directory;
  std::map<std::string, std::int64_t> bytes;
  for (const Binary& binary : without_copies(report.outputs)) {
    for (const auto& [symbol, size] : function_sizes(with_symbols / binary.path))
      bytes[bare_name(symbol.substr(0, symbol.find(".cold")))] += static_cast<std::int64_t>(size);
  }
  return bytes;
}

SizeChanges size_changes(const store::Store& store, const Generation& a, const Generation& b, Depth depth) {
  SizeChanges size{.a = {code_sizes(a.products.report.outputs)},
                   .b = {code_sizes(b.products.report.outputs)},
                   .growth = code_growth(a.products.report, b.products.report)};
  std::map<std::string, std::int64_t> in_a = bytes_by_function(store, a);
  std::map<std::string, std::int64_t> in_b = bytes_by_function(store, b);
  if (in_a.empty() || in_b.empty()) return size;

  for (const auto& [name, bytes] : in_b) in_a.try_emplace(name, 0);
  for (const auto& [name, bytes] : in_a) {
    if (bytes != in_b[name]) size.functions.push_back({name, bytes, in_b[name]});
  }
  stable_sort_by(size.functions, std::greater<>(),
                 [](const FunctionChange<std::int64_t>& each) { return std::abs(each.b - each.a); });
  size.functions_in_all = size.functions.size();
  size.functions.resize(std::min(size.functions.size(), most_listed(depth)));
  std::set<std::string> listed;
  for (const FunctionChange<std::int64_t>& function : size.functions) listed.insert(function.name);
  const compare::FunctionLabels labels({listed});
  for (FunctionChange<std::int64_t>& function : size.functions) function.name = labels[function.name];
  return size;
}

// A large program has a million decisions, so each side's are read on a thread of its own.
using PendingSites = std::future<DecisionSource>;

PendingSites start_reading_sites(const fs::path& store_root, const Subject& subject) {
  return std::async(std::launch::async, [store_root, record = subject.report().inlines->record] {
    return decisions_by_site(store::Store(store_root, store::Purpose::Read), record);
  });
}

DecisionSource source_of(PendingSites& pending) {
  return [&pending](const DecisionVisitor& visit) { pending.get()(visit); };
}

InlineChanges inline_changes(const store::Store& store, const Generation& a, const Generation& b,
                             std::array<PendingSites, 2>& sites, const fs::path& project, Depth depth) {
  using compare::Change;
  const compare::DecisionChanges changes =
      compare::compare_decisions(source_of(sites[0]), source_of(sites[1]), most_listed(depth));
  const auto count = [&](Change change) { return changes.counts.at(static_cast<std::size_t>(change)); };
  InlineChanges inlines{.gained = count(Change::Gained),
                        .lost = count(Change::Lost),
                        .moved = count(Change::Moved),
                        .same = count(Change::Same)};
  SourceLines lines_of_a(sources_of(store, a), project);
  SourceLines lines_of_b(sources_of(store, b), project);
  for (compare::SiteChange site : changes.sites) {
    if (site.change == Change::Same && depth == Depth::Screen) break;
    site.callee = short_name(site.callee);
    site.function = short_name(site.function);
    SourceLines& lines = site.b == compare::Fate::Absent ? lines_of_a : lines_of_b;
    inlines.sites.push_back({site, lines.at(site.file, site.line)});
  }
  return inlines;
}

bool has_profile(const Subject& subject) {
  return subject.profile.has_value();
}

bool has_decisions(const Subject& subject) {
  return subject.generation && subject.report().inlines;
}

bool has_all_decisions(const Subject& subject) {
  return subject.report().inlines->complete;
}

}  // namespace

std::vector<compare::FlameGraph> Comparer::flame_of_either(const Subject& a, const Subject& b) {
  const Subject& one = has_profile(a) ? a : b;
  if (!has_profile(one)) return {};
  const compare::Sides side = has_profile(a) ? compare::Sides::A : compare::Sides::B;
  return {compare::flame_of(one.generation ? flat_profile(store(), one) : *one.profile, side)};
}

Comparison Comparer::differences(const Subject& a, const Subject& b, Depth depth) {
  Comparison result{.a = side_of(a), .b = side_of(b)};
  if (a.is_reference || b.is_reference) {
    // They have the same source and settings, and only one has a profile.
    result.size = size_changes(store(), *a.generation, *b.generation, depth);
    result.speed = (a.is_reference ? b : a).report().speed_over_reference;
    if (result.speed && b.is_reference) result.speed = reversed(*result.speed);
    if (result.speed) result.speed->against = a.generation->id;
    if (depth == Depth::Page) result.flames = flame_of_either(a, b);
    return result;
  }
  std::array<PendingSites, 2> sites;
  if (has_decisions(a) && has_decisions(b))
    sites = {start_reading_sites(workspace_.store, a), start_reading_sites(workspace_.store, b)};
  // Whether both have what a part needs. If not, the result says who has what instead.
  const auto both = [&](const std::function<bool(const Subject&)>& has, const char* part,
                        const char* instead) {
    if (has(a) && has(b)) return true;
    result.left_out.push_back(fmt::format("{}: {} has {}", part, has(a) ? b.name : a.name, instead));
    return false;
  };

  if (both(&Subject::is_built, "speed, settings, source and size", "only a profile")) {
    result.speed = last_speed(store(), a.generation->id, b.generation->id);
    result.settings = setting_changes(*a.generation, *b.generation);
    result.changed_files =
        changed_sources(sources_of(store(), *a.generation), sources_of(store(), *b.generation));
    result.size = size_changes(store(), *a.generation, *b.generation, depth);
  }
  if (both(has_profile, "profile", "none")) {
    const bool both_are_generations = a.generation && b.generation;
    const compare::ProfileChange change =
        both_are_generations ? compare::compare_profiles(flat_profile(store(), a), flat_profile(store(), b))
                             : compare::compare_profiles(*a.profile, *b.profile);
    const std::optional<double> overlap = compare::overlap_by_llvm(toolchain_, *a.profile, *b.profile);
    const bool count_alike = compare::count_alike(a.profile->kind, b.profile->kind);
    if (!count_alike)
      result.left_out.emplace_back("the functions' shares: these kinds of profile count different things");
    result.profile = ProfileChanges{.overlap = overlap.value_or(change.function_overlap),
                                    .overlap_of = overlap ? "counts" : "functions",
                                    .functions = first_of(change.functions, depth),
                                    .contexts = first_of(change.contexts, depth),
                                    .count_alike = count_alike,
                                    .functions_in_all = change.functions.size(),
                                    .contexts_in_all = change.contexts.size()};
    result.flames = change.flames;
  } else if (depth == Depth::Page) {
    result.flames = flame_of_either(a, b);
  }
  if (both(has_decisions, "inline decisions", "no record of them")) {
    result.inlines = inline_changes(store(), *a.generation, *b.generation, sites, workspace_.project, depth);
    both(has_all_decisions, "some inline decisions", "an incomplete record");
  }
  return result;
}

}  // namespace pgoloop::workflows
