#include "request.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/toolchain/option_check.hpp"
#include "sampling.hpp"

namespace pgoloop::driver {

using config::StageKind;

Json describe(const RunRequest& request) {
  const config::Overrides& overrides = request.overrides;
  // Assignments are hashed: they can set [build] env, which may hold secrets.
  return {{"recipe", or_null(overrides.recipe)},
          {"clang", or_null(overrides.clang)},
          {"train", overrides.train},
          {"allow", overrides.allowed_mismatches},
          {"llvm_options", overrides.llvm_options},
          {"set", hash_bytes(join(overrides.assignments, "\n")).hex},
          {"profile", or_null(request.profile)},
          {"label", or_null(request.label)},
          {"retrain", request.retrain},
          {"from_uploads", request.from_uploads},
          {"bundle", or_null(request.bundle)},
          {"results", request.results},
          {"replay", or_null(request.replay.source)}};
}

Json describe(const Toolchain& toolchain) {
  return {{"clang", toolchain.clang}, {"version", toolchain.version}, {"identity", toolchain.identity.hex}};
}

Json describe(const config::Config& config) {
  const config::Settings& settings = config.recipe.settings;
  Strings llvm;
  for (const LlvmOption& option : settings.llvm_options()) llvm.push_back(option.spelled());
  Json train = Json::array();
  for (const collect::Workload& workload : config.workloads) {
    train.push_back({{"name", workload.name},
                     {"command", workload.command},
                     {"server", workload.server},
                     {"weight", workload.weight},
                     {"inputs", workload.inputs}});
  }
  const buildsys::BuildSettings& build = config.build;
  return {{"recipe", config.recipe.source},
          {"record_inlines", settings.record_inlines},
          {"lto", lto_names.at(static_cast<std::size_t>(settings.lto))},
          {"llvm", llvm},
          {"layout", {{"function_order", settings.function_order}}},
          {"bolt",
           {{"enabled", settings.bolt.enabled},
            {"profile", settings.bolt.profile},
            {"options", settings.bolt.options}}},
          {"strip", settings.strip},
          {"audit", {{"allow", settings.allowed_mismatches}}},
          {"instrument",
           {{"continuous", settings.counters.continuous},
            {"atomic", settings.counters.atomic},
            {"value_counters", settings.counters.value_counters}}},
          {"sampling", driver::describe(settings.sampling)},
          {"build",
           {{"system", build.system},
            {"source", build.source},
            {"preset", build.preset},
            {"prepare", build.prepare},
            {"command", build.command},
            {"targets", build.targets},
            {"args", build.args},
            {"build_args", build.build_args}}},
          {"train", train},
          {"bench", {{"command", config.bench.command}}}};
}

// Leaves only the stages and workloads that this request will use.
void fit_to_request(config::Config& config, const RunRequest& request) {
  config::Recipe& recipe = config.recipe;
  if (request.replay.source && !recipe.settings.record_inlines) {
    throw bad_input("a replay is checked against the build's inline decisions, but record_inlines is off",
                    "add --set record_inlines=true");
  }
  if (request.profile && request.from_uploads)
    throw bad_input("--profile and --from-uploads each give the profile", "drop one of them");
  // The next generation will be sampled in its turn.
  recipe.settings.sampling.keep_frame_pointers |= request.from_uploads;
  const bool has_profile = request.profile || request.from_uploads;
  if (has_profile) {
    const char* flag = request.profile ? "--profile" : "--from-uploads";
    if ((!request.overrides.train.empty() || request.retrain) && !recipe.settings.bolt.enabled) {
      throw bad_input(
          fmt::format("{} builds from a profile that exists, so it cannot go with --train or --retrain",
                      flag),
          "drop one of them");
    }
    if (!recipe.trains()) {
      throw bad_input(fmt::format("the recipe {} uses no profile", recipe.name),
                      fmt::format("drop {}, or choose another --recipe", flag));
    }
    std::erase_if(recipe.stages,
                  [](StageKind kind) { return kind != StageKind::Preinline && kind != StageKind::Optimize; });
  }
  if ((has_profile || !recipe.trains()) && !recipe.settings.bolt.enabled) {
    config.workloads.clear();
  } else if (config.workloads.empty()) {
    throw bad_input(fmt::format("the recipe {} needs a workload to train on", recipe.name),
                    R"(pass --train '"$PGOLOOP_BUILD/app" ARGS', or add a [[train]] table to pgoloop.toml)");
  }
}

// So that nothing is found missing only after a long build.
void check_tools(const config::Recipe& recipe, const Toolchain& toolchain) {
  for (const char* tool : {"ld.lld", "llvm-ar", "llvm-profdata"}) toolchain.tool(tool);
  if (recipe.stages.front() == StageKind::Instrument) toolchain.require_profile_runtime();
  if (recipe.settings.bolt.enabled) require_bolt(toolchain, recipe.settings.bolt);
  check_options(toolchain, recipe.settings.llvm_options());
}

std::set<fs::path> data_files(const config::Config& config, const RunRequest& request,
                              const fs::path& project) {
  std::set<fs::path> files;
  for (const collect::Workload& workload : config.workloads) {
    for (const fs::path& input : declared_inputs(workload, project)) files.insert(input);
  }
  Strings named = request.results;
  for (const auto& given : {request.profile, request.replay.source, request.bundle}) {
    if (given) named.push_back(*given);
  }
  for (const std::string& name : named)
    files.insert((project / name).lexically_normal().lexically_relative(project));
  return files;
}

void fit_to_results(config::Recipe& recipe, const RunRequest& request,
                    const std::list<TrainingResult>& results) {
  if (request.until && *request.until != "build")
    throw bad_input("--until cannot be '" + printable(*request.until) + "'", "use --until build");
  if (request.bundle && !request.until)
    throw bad_input("--bundle packs a build that has not been trained yet", "add --until build");
  if (request.until && request.label)
    throw bad_input("--until build makes nothing to label", "give --label to the run that takes the results");
  if (request.bundle) require_output_file(*request.bundle);
  if (!request.until && results.empty()) return;
  if (request.profile || request.from_uploads || !recipe.trains())
    throw bad_input("--until and --results are for a run that trains",
                    "drop them, or --profile, or choose another --recipe");

  std::set<int> rounds;
  for (const TrainingResult& result : results) rounds.insert(result.round);
  const int wanted = (rounds.empty() ? 0 : *rounds.rbegin()) + (request.until ? 1 : 0);
  const bool samples = recipe.stages.front() == StageKind::Probe;
  const int most = samples ? recipe.settings.sampling.rounds
                           : static_cast<int>(std::ranges::count(recipe.stages, StageKind::Train));
  if (wanted > most)
    throw bad_input(fmt::format("the recipe {} has no round {}", recipe.name, wanted),
                    "use the recipe that made the bundle, and no further --until");
  if (samples) recipe.settings.sampling.rounds = wanted;
  for (int round = 1; round <= (request.until ? wanted - 1 : samples ? wanted : most); ++round) {
    if (!rounds.contains(round)) {
      throw bad_input(fmt::format("there is no result for round {} of {}", round, recipe.name),
                      "make its bundle with the earlier rounds' --results and --until build --bundle FILE, "
                      "and then give all results");
    }
  }
}

}  // namespace pgoloop::driver
