// Settings come in three layers, of which a later one wins: the recipe, pgoloop.toml, and the command line.
#pragma once

#include <optional>
#include <string>

#include "pgoloop/compare/bench.hpp"
#include "pgoloop/model/plan.hpp"
#include "pgoloop/store/cleanup.hpp"
#include "pgoloop/support/installation.hpp"

namespace pgoloop::config {

constexpr const char* file_name = "pgoloop.toml";

// What the command line says.
struct Overrides {
  std::optional<std::string> recipe;
  std::optional<std::string> clang;
  Strings train;
  Strings llvm_options;
  Strings allowed_mismatches;
  Strings assignments;  // --set KEY=VALUE
  std::optional<std::string> bench_command;
  std::optional<std::string> bench_metric;
};

// The [check] table. Limits are shares: 0.02 is 2%.
struct CheckSettings {
  std::optional<double> max_stale;
  std::optional<std::string> baseline;
  std::optional<double> max_slowdown;
  std::optional<double> max_size_growth;
  std::optional<double> min_overlap;
  std::optional<double> min_density;
  std::optional<double> max_untrained;
  std::optional<std::string> against;
};

struct DaemonSettings {
  int jobs = 1;
  std::string listen;  // empty: the socket only
  std::string token_file;
  std::optional<std::uint64_t> max_upload_bytes = 256 << 20;
  std::optional<std::uint64_t> max_unpacked_bytes = std::uint64_t{4} << 30;
  std::optional<std::uint64_t> log_bytes = 10 << 20;
  std::optional<double> refresh_seconds;
  std::optional<std::string> refresh_label;
};

// A plan, and the settings that no generation records.
struct Config {
  Plan plan;
  buildsys::HostSettings host;
  CheckSettings check;
  compare::BenchSettings bench;
  DaemonSettings daemon;
  double upload_half_life_seconds = 7 * 86400;
  store::Retention retention;
  bool has_retention_table = false;  // only then does the daemon remove anything
};

// All three layers. pgoloop.toml is optional.
Config load_config(const fs::path& project, const Overrides& overrides = {},
                   const fs::path& shipped_recipes = recipe_directory());

// The layers one by one, for a workflow that puts something else in the place of one.
// A shipped recipe's name, or the path of a .toml file. `asked_at` prefixes a complaint about it.
Config load_recipe(const std::string& name_or_file, const fs::path& project,
                   const fs::path& shipped_recipes = recipe_directory(), const std::string& asked_at = "");
void apply_project_file(Config& config, const fs::path& project);
void apply_overrides(Config& config, const Overrides& overrides);

// The recipe that the command line names, by --recipe or by --set.
std::optional<std::string> chosen_recipe(const Overrides& overrides);
Strings shipped_recipes(const fs::path& directory = recipe_directory());

// A commented pgoloop.toml to start from.
std::string starter_file(const std::optional<std::string>& system, const Strings& train);
// docs/settings.md.
std::string settings_reference();

}  // namespace pgoloop::config
