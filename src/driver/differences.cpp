// The causes in a comparison: settings, source, profile, size and inlining.
#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/compare/decisions.hpp"
#include "pgoloop/compare/profiles.hpp"
#include "pgoloop/driver/comparison.hpp"
#include "pgoloop/driver/inline_record.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/store/speeds.hpp"
#include "pgoloop/toolchain/binary.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"
#include "sources.hpp"

namespace pgoloop::driver {
namespace {

using store::Generation;

constexpr std::size_t max_listed = 50;
constexpr std::size_t max_sites_on_a_page = 3000;
constexpr std::int64_t max_in_trends = 40;
constexpr double least_flame_share = 0.002;

Json describe(const Subject& subject) {
  const auto& generation = subject.generation;
  return {{"name", subject.name},
          {"generation", generation ? Json(generation->id) : Json()},
          {"recipe", generation ? Json(generation->origin.recipe) : Json()},
          {"labels", generation ? generation->labels : Strings()},
          {"profile_kind", subject.profile ? Json(kind_name(subject.profile->kind)) : Json()},
          {"staleness", generation ? generation->products.report.value("staleness", Json()) : Json()}};
}

// Dotted keys; a list of words is one value.
void flatten(const Json& value, const std::string& key, int side,
             std::map<std::string, std::array<Json, 2>>& settings) {
  if (!value.is_object() && !(value.is_array() && !value.empty() && value.front().is_object())) {
    settings[key][side] = value;
    return;
  }
  for (const auto& [name, member] : value.items())
    flatten(member, key + (key.empty() ? "" : ".") + name, side, settings);
}

Json different_settings(const Generation& a, const Generation& b) {
  std::map<std::string, std::array<Json, 2>> settings;
  for (const int side : {0, 1}) {
    const store::GenerationOrigin& origin = (side == 0 ? a : b).origin;
    Json options = origin.options;
    options.erase("bench");
    if (!a.products.report.contains("sampling") || !b.products.report.contains("sampling"))
      options.erase("sampling");
    if (a.origin.options.value("train", Json()).empty() || b.origin.options.value("train", Json()).empty())
      options.erase("train");
    flatten(options, "", side, settings);
    settings["toolchain.version"][side] = origin.toolchain.value("version", "");
    settings["toolchain.identity"][side] = origin.toolchain.value("identity", "").substr(0, 8);
    settings["source.revision"][side] =
        origin.source_revision
            ? Json(origin.source_revision->substr(0, 10) + (origin.source_dirty == true ? "+edits" : ""))
            : Json();
  }
  Json list = Json::array();
  for (const auto& [key, values] : settings) {
    if (values[0] != values[1]) list.push_back({{"key", key}, {"a", values[0]}, {"b", values[1]}});
  }
  return list;
}

Json describe(const std::vector<compare::Shift>& shifts) {
  Json list = Json::array();
  for (const compare::Shift& shift : shifts) {
    Strings names = split(shift.name, ' ');
    for (std::string& name : names) name = short_name(name);
    list.push_back({{"name", join(names, " > ")}, {"a", shift.a}, {"b", shift.b}});
  }
  return list;
}

Json describe(const compare::FlameNode& node, const std::string& name) {
  Json callees = Json::array();
  for (const auto& [callee, below] : node.callees) {
    if (below.a + below.b >= 2 * least_flame_share) callees.push_back(describe(below, short_name(callee)));
  }
  std::ranges::sort(callees.get_ref<Json::array_t&>(), std::greater<>(),
                    [](const Json& each) { return each.at("a").get<double>() + each.at("b").get<double>(); });
  return {{"name", name}, {"a", node.a}, {"b", node.b}, {"callees", callees}};
}

Json size_change(const store::Store& store, const Generation& a, const Generation& b) {
  Json size = Json::object();
  std::size_t symbols = 0;
  bool both_have_symbols = true;
  std::map<std::string, std::array<std::int64_t, 2>> functions;
  for (const int side : {0, 1}) {
    const Generation& generation = side == 0 ? a : b;
    const fs::path with_symbols =
        store.root() /
        generation.products.report.value("unstripped_dir", generation.products.build_directory->string());
    Json sections = {{"code", code_bytes(generation)}};
    const std::size_t before = symbols;
    for (const Json& output : generation.products.report.at("outputs")) {
      for (const auto& [name, bytes] : output.at("sections").items())
        sections[name] = sections.value(name, 0ULL) + bytes.get<std::uint64_t>();
      for (const auto& [symbol, bytes] :
           function_sizes(with_symbols / output.at("path").get<std::string>())) {
        functions[bare_name(symbol.substr(0, symbol.find(".cold")))][side] +=
            static_cast<std::int64_t>(bytes);
        ++symbols;
      }
    }
    both_have_symbols &= symbols > before;
    size[side == 0 ? "a" : "b"] = sections;
  }
  size["growth"] =
      static_cast<double>(code_bytes(b)) / static_cast<double>(std::max<std::uint64_t>(code_bytes(a), 1)) - 1;
  std::multimap<std::int64_t, Json, std::greater<>> by_change;
  for (const auto& [name, bytes] : functions) {
    if (both_have_symbols && bytes[0] != bytes[1])
      by_change.emplace(std::abs(bytes[1] - bytes[0]),
                        Json{{"name", short_name(name)}, {"a", bytes[0]}, {"b", bytes[1]}});
    if (by_change.size() > max_listed) by_change.erase(std::prev(by_change.end()));
  }
  size["functions"] = Json::array();
  for (const auto& [change, function] : by_change) size["functions"].push_back(function);
  return size;
}

// Only from files that are still as the generation read them.
class SourceLines {
 public:
  SourceLines(SourceHashes sources, fs::path project)
      : sources_(std::move(sources)), project_(std::move(project)) {}

  Json at(const std::string& file, int line) {
    const auto [entry, is_new] = files_.try_emplace(file);
    Strings& lines = entry->second;
    if (is_new && is_as_built(sources_, project_, file))
      for_each_line(project_ / file,
                    [&](std::string_view text) { lines.emplace_back(trim(text).substr(0, 160)); });
    return line >= 1 && line <= std::ssize(lines) ? Json(lines[line - 1]) : Json();
  }

 private:
  SourceHashes sources_;
  fs::path project_;
  std::map<std::string, Strings> files_;
};

Json inline_changes(const store::Store& store, const Generation& a, const Generation& b,
                    const fs::path& project, Depth depth) {
  const compare::DecisionChanges changes =
      compare::compare_decisions(decisions(store, inline_record(a)), decisions(store, inline_record(b)),
                                 depth == Depth::Page ? max_sites_on_a_page : max_listed);
  const auto name = [](const Strings& names, auto value) {
    return names.at(static_cast<std::size_t>(value));
  };
  Json inlines = Json::object();
  for (std::size_t change = 0; change < changes.counts.size(); ++change)
    inlines[compare::change_names[change]] = changes.counts.at(change);
  inlines["sites"] = Json::array();
  std::array<SourceLines, 2> lines = {{{sources_of(store, a), project}, {sources_of(store, b), project}}};
  for (const compare::SiteChange& site : changes.sites) {
    if (site.change == compare::Change::Same && depth == Depth::Screen) break;
    inlines["sites"].push_back(
        {{"change", name(compare::change_names, site.change)},
         {"a", name(compare::fate_names, site.a)},
         {"b", name(compare::fate_names, site.b)},
         {"callee", short_name(site.callee)},
         {"function", short_name(site.function)},
         {"file", site.file},
         {"line", site.line},
         {"source", lines.at(site.b == compare::Fate::Absent ? 0 : 1).at(site.file, site.line)},
         {"reason", site.reason},
         {"heat", site.heat}});
  }
  return inlines;
}

Json trends(const store::Store& store) {
  Json points = Json::array();
  for (const store::GenerationId id : recent_generations(store, max_in_trends)) {
    const Generation generation = load_generation(store, id);
    if (!generation.succeeded() || !generation.products.build_directory) continue;
    const Json inlines = generation.products.report.value("inlines", Json::object());
    points.insert(points.begin(), Json{{"generation", id},
                                       {"code", code_bytes(generation)},
                                       {"inlined", inlines.value("inlined", Json())},
                                       {"speed", last_speed(store, {}, id)}});
  }
  return points;
}

}  // namespace

Json Comparer::differences(const Subject& a, const Subject& b, Depth depth) {
  Json result = {{"a", describe(a)}, {"b", describe(b)}};
  for (const char* part : {"speed", "settings", "changed_files", "profile", "size", "inlines"})
    result[part] = nullptr;
  Strings left_out;
  const auto both = [&](const char* part, const char* lack, const auto& has) {
    const bool shared = has(a) && has(b);
    if (!shared) left_out.push_back(fmt::format("{}: {} has {}", part, has(a) ? b.name : a.name, lack));
    return shared;
  };

  if (both("speed, settings, source and size", "only a profile",
           [](const Subject& s) { return s.generation && s.generation->products.build_directory; })) {
    result["speed"] = last_speed(store(), a.generation->id, b.generation->id);
    result["settings"] = different_settings(*a.generation, *b.generation);
    result["changed_files"] =
        changed_sources(sources_of(store(), *a.generation), sources_of(store(), *b.generation));
    result["size"] = size_change(store(), *a.generation, *b.generation);
  }
  if (both("profile", "none", [](const Subject& s) { return s.profile.has_value(); })) {
    const auto widest = [&](const Subject& s) {
      return a.generation && b.generation ? flat_profile(store(), s) : *s.profile;
    };
    const compare::ProfileChange change = compare::compare_profiles(widest(a), widest(b), max_listed);
    const std::optional<double> overlap = compare::overlap_by_llvm(toolchain_, *a.profile, *b.profile);
    if (!overlap)
      left_out.emplace_back("overlap within functions: llvm-profdata cannot compare these kinds of profile");
    result["profile"] = {{"overlap", overlap.value_or(change.function_overlap)},
                         {"overlap_of", overlap ? "counts" : "functions"},
                         {"functions", describe(change.functions)},
                         {"contexts", describe(change.contexts)}};
    if (depth == Depth::Page) result["flame"] = describe(change.flame, "all");
  }
  if (both("inline decisions", "no record of them", [](const Subject& s) {
        return s.generation && s.generation->products.report.contains("inlines");
      })) {
    result["inlines"] = inline_changes(store(), *a.generation, *b.generation, project_, depth);
    both("some inline decisions", "an incomplete record",
         [](const Subject& s) { return s.generation->products.report.at("inlines").at("complete") == true; });
  }
  result["left_out"] = left_out;
  if (depth == Depth::Page && store_) result["trends"] = trends(*store_);
  return result;
}

}  // namespace pgoloop::driver
