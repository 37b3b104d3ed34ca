#include "pgoloop/config/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "read_settings.hpp"

namespace pgoloop::config {
namespace {

constexpr std::size_t max_stages = 64;

struct StageRule {
  StageKind kind;
  std::string name;
  Strings may_follow;  // "" is the start
};

const std::vector<StageRule> rules = {
    {StageKind::Instrument, "instrument", {""}},
    {StageKind::CsInstrument, "cs-instrument", {"merge"}},
    {StageKind::Train, "train", {"instrument", "cs-instrument"}},
    {StageKind::Probe, "probe", {""}},
    {StageKind::Sample, "sample", {"probe"}},
    {StageKind::Profgen, "profgen", {"sample"}},
    {StageKind::Merge, "merge", {"train", "profgen"}},
    {StageKind::Preinline, "preinline", {"merge"}},
    {StageKind::Optimize, "optimize", {"", "merge", "preinline"}},
};

std::vector<StageKind> parse_stages(const Table& top, const Strings& names) {
  Strings known;
  for (const StageRule& rule : rules) known.push_back(rule.name);
  if (names.size() > max_stages)
    throw top.error("stages", fmt::format("more than {} stages", max_stages), "use fewer");
  std::vector<StageKind> stages;
  std::string previous;
  for (const std::string& name : names) {
    const auto rule = std::ranges::find(rules, name, &StageRule::name);
    if (name == "bolt") throw top.error("stages", "'bolt' must be the last stage", "put it after optimize");
    if (rule == rules.end())
      throw top.error("stages", fmt::format("unknown stage '{}'", printable(name)), suggest(name, known));
    if (std::ranges::count(rule->may_follow, previous) == 0) {
      Strings places;
      for (const std::string& before : rule->may_follow)
        places.push_back(before.empty() ? "first" : "after " + before);
      throw top.error(
          "stages",
          fmt::format("'{}' cannot come {}", name, previous.empty() ? "first" : "after " + previous),
          "put it " + join(places, " or "));
    }
    const bool samples = names.front() == "probe";
    if (rule->kind == (samples ? StageKind::CsInstrument : StageKind::Preinline)) {
      throw top.error("stages",
                      fmt::format("'{}' cannot use the profile that '{}' leads to", name, names.front()),
                      "remove it");
    }
    stages.push_back(rule->kind);
    previous = name;
  }
  if (previous != "optimize") throw top.error("stages", "the stages do not end with 'optimize'", "add it");
  return stages;
}

class Loader {
 public:
  explicit Loader(fs::path shipped) : shipped_(std::move(shipped)) {}

  Recipe load(const std::string& name, const fs::path& relative_to, const std::string& asked_at) {
    const bool is_file = name.ends_with(".toml") || contains(name, "/");
    const fs::path file = is_file ? relative_to / name : shipped_ / (name + ".toml");
    if (!fs::exists(file)) {
      throw bad_input(fmt::format("{}there is no recipe '{}'", asked_at, printable(name)),
                      is_file ? "looked for " + file.string() : suggest(name, shipped_recipes(shipped_)));
    }
    if (!visited_.insert(fs::canonical(file)).second) {
      throw bad_input(fmt::format("{}the recipe '{}' extends itself", asked_at, name),
                      "extend a shipped recipe");
    }
    const toml::table document = parse_file(file);
    Table top(document, "");
    std::string base;
    top.read("extends", base);
    Recipe recipe = base.empty() ? Recipe() : load(base, file.parent_path(), top.place("extends") + ": ");
    recipe.name = file.stem();
    recipe.source = name;
    top.read("description", recipe.description);
    Strings stages;
    top.read("stages", stages);
    // Also a setting, so that it can follow any recipe's stages.
    if (!stages.empty() && stages.back() == "bolt") {
      stages.pop_back();
      recipe.settings.bolt.enabled = true;
    }
    read_settings(top, recipe.settings);
    top.finish();
    if (top.has("stages")) recipe.stages = parse_stages(top, stages);
    if (recipe.stages.empty()) {
      throw bad_input(display_path(file) + ": the recipe has no stages",
                      "add extends = \"instr\", or a list of stages");
    }
    return recipe;
  }

 private:
  fs::path shipped_;
  std::set<fs::path> visited_;
};

}  // namespace

std::string stage_name(StageKind kind) {
  return std::ranges::find(rules, kind, &StageRule::kind)->name;
}

bool Recipe::trains() const {
  return stages.size() > 1;
}

Recipe load_recipe(const std::string& name_or_file, const fs::path& project,
                   const fs::path& shipped_directory, const std::string& asked_at) {
  return Loader(shipped_directory).load(name_or_file, project, asked_at);
}

Strings shipped_recipes(const fs::path& shipped_directory) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(shipped_directory)) {
    if (entry.path().extension() == ".toml") names.insert(entry.path().stem());
  }
  return {names.begin(), names.end()};
}

}  // namespace pgoloop::config
