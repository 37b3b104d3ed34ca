#include <fmt/core.h>

#include "loop.hpp"
#include "pgoloop/driver/installation.hpp"
#include "pgoloop/driver/profile_source.hpp"
#include "pgoloop/toolchain/option_check.hpp"
#include "sampling.hpp"

namespace pgoloop::driver {
namespace {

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
          {"llvm", llvm},
          {"audit", {{"allow", settings.allowed_mismatches}}},
          {"instrument",
           {{"continuous", settings.counters.continuous},
            {"atomic", settings.counters.atomic},
            {"value_counters", settings.counters.value_counters}}},
          {"sampling", driver::describe(settings.sampling)},
          {"build",
           {{"system", build.system},
            {"source", build.source},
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
    if (!request.overrides.train.empty() || request.retrain) {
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
  if (has_profile || !recipe.trains()) {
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
  check_options(toolchain, recipe.settings.llvm_options());
}

std::set<fs::path> data_files(const config::Config& config, const RunRequest& request,
                              const fs::path& project) {
  std::set<fs::path> files;
  for (const collect::Workload& workload : config.workloads) {
    for (const fs::path& input : declared_inputs(workload, project)) files.insert(input);
  }
  for (const auto& given : {request.profile, request.replay.source}) {
    if (given) files.insert((project / *given).lexically_normal().lexically_relative(project));
  }
  return files;
}

void instrumented_build(Loop& loop, StageKind kind, Instrumentation instrumentation) {
  OptionSet options = common_options(loop);
  options.instrumentation = instrumentation;
  options.counters = loop.settings().counters;
  build_stage(loop, stage_name(kind), options);
}

void run_stage(Loop& loop, StageKind kind, bool is_last) {
  switch (kind) {
    case StageKind::Instrument:
      return instrumented_build(loop, kind, Instrumentation::Ir);
    case StageKind::CsInstrument:
      return instrumented_build(loop, kind, Instrumentation::ContextSensitive);
    case StageKind::Train:
      return train_stages(loop);
    case StageKind::Probe:
      return probe_stage(loop);
    case StageKind::Sample:
      return sample_stages(loop);
    case StageKind::Profgen:
      return profgen_stages(loop);
    case StageKind::Merge:
      return loop.sampler ? merge_samples_stage(loop) : merge_stage(loop);
    case StageKind::Preinline:
      return preinline_stage(loop);
    case StageKind::Optimize:
      return optimize_stages(loop, is_last);
  }
}

}  // namespace

RunResult run_loop(const fs::path& project, const fs::path& store_root, const RunRequest& asked,
                   const Observer& observer) {
  RunRequest request = asked;
  const std::optional<ReplayPlan> replay = plan_replay(request, store_root);
  if (request.label) store::check_label_name(*request.label);
  config::Config config = config::load_config(project, request.overrides, recipe_directory());
  if (request.from_uploads && !request.overrides.recipe && config.recipe.stages.front() != StageKind::Probe) {
    request.overrides.recipe = "csspgo";
    config = config::load_config(project, request.overrides, recipe_directory());
  }
  config.build = buildsys::resolve(config.build, project);
  fit_to_request(config, request);
  const std::set<fs::path> data = data_files(config, request, project);
  const Toolchain toolchain = find_toolchain(config.clang);
  check_tools(config.recipe, toolchain);
  const std::optional<collect::Sampler> sampler = prepare_sampling(config.recipe, toolchain);
  const TemporaryDirectory scratch;
  std::optional<profile::Profile> given;
  if (request.profile) {
    // Admitted even from the store: another LLVM version may have written it.
    given =
        profile::admit(toolchain, open_profile(*request.profile, store_root, toolchain, scratch.path()).file,
                       scratch.path());
  }

  store::GenerationOrigin origin{
      .recipe = config.recipe.name, .toolchain = describe(toolchain), .options = describe(config)};
  if (const auto revision = buildsys::git_revision(project)) {
    origin.source_revision = revision->commit;
    origin.source_dirty = revision->dirty;
  }
  store::Store store(store_root, store::IfMissing::Create);
  const JobSpec spec{request.from_uploads ? "refresh" : "run",
                     project,
                     describe(request),
                     origin,
                     request.label,
                     request.job,
                     request.standing};
  return Job::run(store, spec, observer, [&](Job& job) {
    ProjectFiles files(store, project, config.build.ignore, data);
    Loop loop{job, request, config, toolchain, files, replay, sampler};
    if (given) loop.profile = import_stage(job, *given);
    if (request.from_uploads) upload_stages(loop);
    const std::vector<StageKind> stages = stages_in_rounds(config.recipe);
    for (const StageKind& kind : stages) run_stage(loop, kind, &kind == &stages.back());
  });
}

RunResult import_profile(const fs::path& project, const fs::path& store_root, const fs::path& file,
                         const std::optional<std::string>& label, const Observer& observer) {
  if (label) store::check_label_name(*label);
  const Toolchain toolchain = project_toolchain(project);
  const TemporaryDirectory scratch;
  const profile::Profile profile = profile::admit(toolchain, file, scratch.path());
  store::Store store(store_root, store::IfMissing::Create);
  return Job::run(store,
                  {"import",
                   project,
                   {{"file", file}, {"label", or_null(label)}},
                   {.recipe = "import", .toolchain = describe(toolchain)},
                   label},
                  observer, [&](Job& job) { import_stage(job, profile); });
}

}  // namespace pgoloop::driver
