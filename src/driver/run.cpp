#include <algorithm>

#include "loop.hpp"
#include "pgoloop/driver/installation.hpp"
#include "pgoloop/driver/profile_source.hpp"
#include "post_link.hpp"
#include "remote_training.hpp"
#include "request.hpp"
#include "sampling.hpp"

namespace pgoloop::driver {
namespace {

using config::StageKind;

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
      return loop.build->options.instrumentation == Instrumentation::None ? merge_samples_stage(loop)
                                                                          : merge_stage(loop);
    case StageKind::Preinline:
      return preinline_stage(loop);
    case StageKind::Optimize:
      return optimize_stages(loop, is_last);
  }
}

void run_stages(Loop& loop, const std::list<TrainingResult>& results) {
  const std::vector<StageKind> stages = stages_in_rounds(loop.config.recipe);
  int round = 0;
  for (const StageKind& kind : stages) {
    const bool trains = kind == StageKind::Train || kind == StageKind::Sample;
    round += trains ? 1 : 0;
    if (trains && std::ranges::count(results, round, &TrainingResult::round) > 0) {
      results_stages(loop, kind, round, results);
    } else if (trains && loop.request.until) {
      return bundle_stage(loop, kind, round);
    } else {
      run_stage(loop, kind, &kind == &stages.back());
    }
  }
  if (loop.settings().bolt.enabled) bolt_stages(loop);
  if (loop.settings().strip) strip_stage(loop);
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
  const std::list<TrainingResult> results = open_results(request.results);
  fit_to_results(config.recipe, request, results);
  fit_to_request(config, request);
  const std::set<fs::path> data = data_files(config, request, project);
  const Toolchain toolchain = find_toolchain(config.clang);
  check_tools(config.recipe, toolchain);
  const bool trains_here = results.empty() && !request.until;
  const std::optional<collect::Sampler> sampler =
      trains_here ? prepare_sampling(config.recipe, toolchain) : std::nullopt;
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
                     request.until ? store::Standing::Aside : request.standing};
  return Job::run(store, spec, observer, [&](Job& job) {
    ProjectFiles files(store, project, config.build.ignore, data);
    Loop loop{job, request, config, toolchain, files, replay, sampler};
    if (given) loop.profile = import_stage(job, *given);
    if (request.from_uploads) upload_stages(loop);
    run_stages(loop, results);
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
