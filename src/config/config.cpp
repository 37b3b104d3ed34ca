#include "pgoloop/config/config.hpp"

#include "pgoloop/support/document.hpp"
#include "read_settings.hpp"

namespace pgoloop::config {
namespace {

struct RecipeChoice {
  std::string name;
  std::string asked_at;  // "pgoloop.toml:1: ", or empty
};

std::optional<toml::table> project_file(const fs::path& project) {
  if (!fs::exists(fs::symlink_status(project / file_name))) return std::nullopt;
  return parse_file(project / file_name);
}

toml::table parse_assignment(const std::string& assignment) {
  const std::string origin = "--set " + printable(assignment);
  try {
    return parse_text(assignment, origin);
  } catch (const Error&) {
    // The shell takes the quotes off a word, as in bench.budget="20s".
    const std::size_t value = assignment.find('=') + 1;
    const bool is_word = value > 0 && value < assignment.size() &&
                         assignment.find_first_of("\"'[{ ", value) == std::string::npos;
    if (!is_word) throw;
    return parse_text(assignment.substr(0, value) + "'" + assignment.substr(value) + "'", origin);
  }
}

std::optional<RecipeChoice> recipe_in(const toml::table& document) {
  Table top(document, "");
  if (!top.has("recipe")) return std::nullopt;
  RecipeChoice choice{.asked_at = top.place("recipe") + ": "};
  top.read("recipe", choice.name);
  return choice;
}

std::optional<RecipeChoice> recipe_in(const Overrides& overrides) {
  if (overrides.recipe) return RecipeChoice{*overrides.recipe};
  std::optional<RecipeChoice> last;
  for (const std::string& assignment : overrides.assignments) {
    if (const auto choice = recipe_in(parse_assignment(assignment))) last = choice;
  }
  return last;
}

RecipeChoice choose_recipe(const fs::path& project, const Overrides& overrides) {
  if (const auto choice = recipe_in(overrides)) return *choice;
  const std::optional<toml::table> file = project_file(project);
  if (const auto choice = file ? recipe_in(*file) : std::nullopt) return *choice;
  return {"instr"};
}

void apply_document(Config& config, const toml::table& document) {
  Table top(document, "");
  // The recipe is the layer below, so it has been chosen already.
  std::string recipe;
  top.read("recipe", recipe);
  read_settings(top, settings_of(config));
  read_workloads(top, config.plan.workloads);
  top.finish();
  if (top.has("retention")) config.has_retention_table = true;
}

}  // namespace

void apply_project_file(Config& config, const fs::path& project) {
  if (const auto document = project_file(project)) apply_document(config, *document);
}

void apply_overrides(Config& config, const Overrides& overrides) {
  for (const std::string& assignment : overrides.assignments)
    apply_document(config, parse_assignment(assignment));

  Plan& plan = config.plan;
  if (overrides.clang) plan.clang = overrides.clang;
  if (!overrides.train.empty()) plan.workloads.clear();
  for (const std::string& command : overrides.train) {
    if (trim(command).empty()) throw bad_input("--train is empty", "give it a shell command");
    plan.workloads.push_back({.name = std::to_string(plan.workloads.size() + 1), .command = command});
  }
  for (const std::string& name : overrides.allowed_mismatches) {
    plan.verify.allow.push_back(name);
    // A file's name may have spaces, but no option's does.
    if (!contains(name, " ") || name.starts_with('-'))
      plan.allowed_mismatches.push_back(LlvmOption::parse(name, "--allow").name);
  }
  for (const std::string& option : overrides.llvm_options)
    plan.llvm.push_back(LlvmOption::parse(option, "--llvm-option"));

  if (overrides.bench_command && trim(*overrides.bench_command).empty())
    throw bad_input("--bench is empty", "give it a shell command");
  compare::BenchSettings& bench = config.bench;
  bench.workload.command = overrides.bench_command.value_or(bench.workload.command);
  if (bench.metric.empty()) bench.metric = bench.figures.empty() ? "time" : "printed";
  bench.metric = overrides.bench_metric.value_or(bench.metric);
  // This is the last layer, so the variables are now known.
  plan.env_hash = config.host.env.empty() ? "" : hash_bytes(exact_text(config.host.env)).hex;
}

std::optional<std::string> chosen_recipe(const Overrides& overrides) {
  if (const auto choice = recipe_in(overrides)) return choice->name;
  return std::nullopt;
}

Config load_config(const fs::path& project, const Overrides& overrides, const fs::path& shipped_recipes) {
  const RecipeChoice recipe = choose_recipe(project, overrides);
  Config config = load_recipe(recipe.name, project, shipped_recipes, recipe.asked_at);
  apply_project_file(config, project);
  apply_overrides(config, overrides);
  return config;
}

}  // namespace pgoloop::config
