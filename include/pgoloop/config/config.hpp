#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgoloop/buildsys/settings.hpp"
#include "pgoloop/collect/workload.hpp"
#include "pgoloop/compare/bench.hpp"
#include "pgoloop/config/recipe.hpp"
#include "pgoloop/store/cleanup.hpp"

namespace pgoloop::config {

constexpr const char* file_name = "pgoloop.toml";

// What the command line says, over pgoloop.toml.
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

struct DaemonSettings {
  int jobs = 1;
  std::string listen;  // empty: the socket only
  std::string token_file;
  std::optional<std::uint64_t> max_upload_bytes = 256 << 20;
  std::optional<std::uint64_t> log_bytes = 10 << 20;
  std::optional<double> refresh_seconds;
  std::optional<std::string> refresh_label;
};

struct Config {
  Recipe recipe;  // with the overriding settings applied
  std::optional<std::string> clang;
  buildsys::BuildSettings build;
  std::vector<collect::Workload> workloads;
  compare::BenchSettings bench;
  DaemonSettings daemon;
  double upload_half_life_seconds = 7 * 86400;
  std::optional<store::Retention> retention;
};

// pgoloop.toml is optional.
Config load_config(const fs::path& project, const Overrides& overrides, const fs::path& shipped_recipes);

// A commented pgoloop.toml to start from.
std::string starter_file(const std::optional<std::string>& system, const Strings& train);

}  // namespace pgoloop::config
