#include "pgoloop/config/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "pgoloop/profile/profile.hpp"
#include "read_settings.hpp"

namespace pgoloop::config {
namespace {

void read_build(Table table, buildsys::BuildSettings& build) {
  table.read_choice("system", build.system, buildsys::system_names());
  std::string source = build.source;
  table.read("source", source);
  build.source = source;
  table.read("preset", build.preset);
  table.read("prepare", build.prepare);
  table.read("install", build.install);
  table.read("command", build.command);
  table.read("targets", build.targets);
  table.read("args", build.args);
  table.read("build_args", build.build_args);
  table.read("startup_args", build.startup_args);
  table.read("env", build.env);
  table.read("outputs", build.outputs);
  table.read("ignore", build.ignore);
  table.read("jobs", build.jobs, 1, 4096);
  table.read("ccache", build.ccache);
  table.finish();
}

void read_bench(Table table, compare::BenchSettings& bench) {
  table.read("command", bench.command);
  table.read_choice("metric", bench.metric, compare::metric_names);
  table.read("pattern", bench.pattern);
  table.read("higher_is_better", bench.higher_is_better);
  table.read_duration("budget", bench.budget_seconds);
  table.read_duration("timeout", bench.timeout_seconds);
  table.read("warmup", bench.warmup, 0, 1000);
  table.read("precision", bench.precision, 0.0, 1.0);
  table.finish();
}

void read_server(Table& table, collect::Workload& workload) {
  table.read("server", workload.server);
  table.read("ready", workload.ready);
  table.read_duration("ready_timeout", workload.ready_timeout);
  table.read("stop", workload.stop);
  table.read_duration("stop_timeout", workload.stop_timeout);
  const std::map<std::string, int> signals = {
      {"SIGTERM", SIGTERM}, {"SIGINT", SIGINT},   {"SIGQUIT", SIGQUIT}, {"SIGHUP", SIGHUP},
      {"SIGUSR1", SIGUSR1}, {"SIGUSR2", SIGUSR2}, {"SIGKILL", SIGKILL}};
  Strings names;
  for (const auto& [name, signal] : signals) append(names, {name, name.substr(3)});
  std::string name = "SIGTERM";
  table.read_choice("stop_signal", name, names);
  workload.stop_signal = signals.at(name.starts_with("SIG") ? name : "SIG" + name);
  for (const char* key : {"ready", "ready_timeout", "stop", "stop_timeout", "stop_signal"}) {
    if (table.has(key) && !table.has("server")) {
      throw table.error(key, fmt::format("'{}' is set, but 'server' is not", key),
                        "add the command that starts the server");
    }
  }
}

collect::Workload read_workload(Table& table) {
  collect::Workload workload{.origin = table.place("inputs")};
  table.read("name", workload.name);
  table.read("command", workload.command);
  table.read("inputs", workload.inputs);
  table.read("weight", workload.weight, profile::min_weight, profile::max_weight);
  table.read_duration("timeout", workload.timeout);
  table.read("allow_failure", workload.allow_failure);
  read_server(table, workload);
  table.finish();
  if (trim(workload.command).empty()) {
    throw table.error("command", "[[train]] has no command",
                      R"(add one: command = '"$PGOLOOP_BUILD/app" input.txt')");
  }
  return workload;
}

void read_workloads(Table& top, std::vector<collect::Workload>& workloads) {
  std::vector<Table> tables = top.tables("train");
  if (top.has("train")) workloads.clear();
  std::set<std::string> names;
  for (Table& table : tables) {
    collect::Workload& workload = workloads.emplace_back(read_workload(table));
    if (workload.name.empty()) workload.name = std::to_string(workloads.size());
    if (!names.insert(workload.name).second) {
      throw table.error("name", fmt::format("two workloads are named '{}'", printable(workload.name)),
                        "rename one");
    }
  }
}

void read_document(Table& top, Config& config) {
  Table toolchain = top.table("toolchain");
  toolchain.read("clang", config.clang);
  toolchain.finish();
  read_build(top.table("build"), config.build);
  read_workloads(top, config.workloads);
  read_bench(top.table("bench"), config.bench);
  read_service(top, config);
  read_settings(top, config.recipe.settings);
  top.finish();
}

void apply(const Overrides& overrides, Config& config) {
  if (overrides.clang) config.clang = overrides.clang;
  if (overrides.bench_command && trim(*overrides.bench_command).empty())
    throw bad_input("--bench is empty", "give it a shell command");
  config.bench.command = overrides.bench_command.value_or(config.bench.command);
  config.bench.metric = overrides.bench_metric.value_or(config.bench.metric);
  if (!overrides.train.empty()) config.workloads.clear();
  for (const std::string& command : overrides.train) {
    if (trim(command).empty()) throw bad_input("--train is empty", "give it a shell command");
    config.workloads.push_back({.name = std::to_string(config.workloads.size() + 1), .command = command});
  }
  for (const std::string& name : overrides.allowed_mismatches) {
    config.recipe.settings.allowed_mismatches.push_back(LlvmOption::parse(name, "--allow").name);
  }
  for (const std::string& option : overrides.llvm_options) {
    config.recipe.settings.llvm.push_back(LlvmOption::parse(option, "--llvm-option"));
  }
}

}  // namespace

Config load_config(const fs::path& project, const Overrides& overrides, const fs::path& shipped_recipes) {
  std::vector<toml::table> documents;
  if (fs::exists(fs::symlink_status(project / file_name)))
    documents.push_back(parse_file(project / file_name));
  for (const std::string& assignment : overrides.assignments) {
    documents.push_back(parse_text(assignment, "--set " + printable(assignment)));
  }

  // The recipe comes first, since every other source overrides its settings.
  std::vector<Table> tops;
  std::string recipe = "instr";
  std::string asked_at;
  for (const toml::table& document : documents) {
    Table& top = tops.emplace_back(document, "");
    top.read("recipe", recipe);
    if (top.has("recipe") && !overrides.recipe) asked_at = top.place("recipe") + ": ";
  }
  Config config{.recipe = load_recipe(overrides.recipe.value_or(recipe), project, shipped_recipes, asked_at)};
  for (Table& top : tops) read_document(top, config);
  apply(overrides, config);
  return config;
}

}  // namespace pgoloop::config
