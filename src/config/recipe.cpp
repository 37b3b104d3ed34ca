// A recipe is a list of stages, and settings that suit any project.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "read_settings.hpp"

namespace pgoloop::config {
namespace {

constexpr std::size_t max_stages = 64;

// "first", or "after merge".
std::string position(std::optional<StageKind> previous) {
  return previous ? "after " + name_of(*previous) : "first";
}

Strings positions_for(StageKind stage) {
  using enum StageKind;
  switch (stage) {
    case Instrument:
    case Probe:
      return {position({})};
    case Train:
      return {position(Instrument), position(CsInstrument)};
    case Sample:
      return {position(Probe)};
    case Profgen:
      return {position(Sample)};
    case Merge:
      return {position(Train), position(Profgen)};
    case CsInstrument:
    case Preinline:
      return {position(Merge)};
    case Optimize:
      return {position({}), position(Merge), position(Preinline)};
  }
  return {};
}

StageKind stage_named(const Table& top, const std::string& name) {
  const Strings& known = names_of(StageKind());
  if (name == "bolt") throw top.error("stages", "'bolt' must be the last stage", "put it after optimize");
  if (std::ranges::count(known, name) == 0)
    throw top.error("stages", fmt::format("unknown stage '{}'", printable(name)), suggest(name, known));
  return named<StageKind>(name, "stage");
}

std::vector<StageKind> parse_stages(const Table& top, const Strings& names) {
  if (names.size() > max_stages)
    throw top.error("stages", fmt::format("more than {} stages", max_stages), "use fewer");
  std::vector<StageKind> stages;
  std::optional<StageKind> previous;
  for (const std::string& name : names) {
    const StageKind stage = stage_named(top, name);
    const Strings allowed = positions_for(stage);
    if (std::ranges::count(allowed, position(previous)) == 0) {
      throw top.error("stages", fmt::format("'{}' cannot come {}", name, position(previous)),
                      "put it " + join(allowed, " or "));
    }
    stages.push_back(stage);
    const bool samples = stages.front() == StageKind::Probe;
    if (stage == (samples ? StageKind::CsInstrument : StageKind::Preinline)) {
      throw top.error("stages",
                      fmt::format("'{}' cannot use the profile that '{}' leads to", name, names.front()),
                      "remove it");
    }
    previous = stage;
  }
  if (previous != StageKind::Optimize)
    throw top.error("stages", "the stages do not end with 'optimize'", "add it");
  return stages;
}

void read_recipe(Table& top, Config& config) {
  // It is for the file's readers only.
  std::string description;
  top.read("description", description);
  Strings stages;
  top.read("stages", stages);
  // BOLT may be written as a stage, but is a setting, so that it can follow any recipe.
  if (!stages.empty() && stages.back() == "bolt") {
    stages.pop_back();
    config.plan.bolt.enabled = true;
  }
  std::vector<Setting> settings = settings_of(config);
  std::erase_if(settings, [](const Setting& setting) { return !setting.is_for_recipes(); });
  read_settings(top, settings);
  top.finish();
  if (top.has("stages")) config.plan.recipe.stages = parse_stages(top, stages);
}

class Loader {
 public:
  explicit Loader(fs::path shipped) : shipped_(std::move(shipped)) {}

  Config load(const std::string& name, const fs::path& relative_to, const std::string& asked_at) {
    const bool is_file = name.ends_with(".toml") || contains(name, "/");
    const fs::path file = is_file ? relative_to / name : shipped_ / (name + ".toml");
    if (!fs::exists(file)) {
      throw bad_input(fmt::format("{}there is no recipe '{}'", asked_at, printable(name)),
                      is_file ? "looked for " + file.string() : suggest(name, shipped_recipes(shipped_)));
    }
    if (!visited_.insert(fs::canonical(file)).second)
      throw bad_input(fmt::format("{}the recipe '{}' extends itself", asked_at, name),
                      "extend a shipped recipe");

    const toml::table document = parse_file(file);
    Table top(document, "");
    std::string base;
    top.read("extends", base);
    Config config = base.empty() ? Config() : load(base, file.parent_path(), top.place("extends") + ": ");
    config.plan.recipe.name = file.stem();
    config.plan.recipe.source = name;
    read_recipe(top, config);
    if (config.plan.recipe.stages.empty()) {
      throw bad_input(display_path(file) + ": the recipe has no stages",
                      "add extends = \"instr\", or a list of stages");
    }
    return config;
  }

 private:
  fs::path shipped_;
  std::set<fs::path> visited_;
};

}  // namespace

Config load_recipe(const std::string& name_or_file, const fs::path& project, const fs::path& shipped_recipes,
                   const std::string& asked_at) {
  return Loader(shipped_recipes).load(name_or_file, project, asked_at);
}

Strings shipped_recipes(const fs::path& directory) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (entry.path().extension() == ".toml") names.insert(entry.path().stem());
  }
  return {names.begin(), names.end()};
}

}  // namespace pgoloop::config
