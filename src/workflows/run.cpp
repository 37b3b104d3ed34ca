#include "pgoloop/workflows/run.hpp"

#include <fmt/core.h>

#include "pgoloop/stages/post_link.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/workflows/naming.hpp"
#include "pgoloop/workflows/planning.hpp"

namespace pgoloop::workflows {
namespace {

void check_flags(const RunRequest& request) {
  const ReplayRequest& replay = request.replay;
  for (const ReplayChoice& choice : {replay.both, replay.loader, replay.cgscc}) {
    if (!replay.source && (choice.mode || choice.scope))
      throw bad_input("a replay mode or scope was given without --replay", "add --replay GEN_OR_FILE");
  }
  if (request.job.label) store::check_label_name(*request.job.label);
  if (request.profile && request.from_uploads)
    throw bad_input("--profile and --from-uploads each give the profile", "drop one of them");
  if (request.until && *request.until != "build")
    throw bad_input("--until cannot be '" + printable(*request.until) + "'", "use --until build");
  if (request.bundle && !request.until)
    throw bad_input("--bundle packs a build that has not been trained yet", "add --until build");
  if (request.until && request.job.label)
    throw bad_input("--until build makes nothing to label", "give --label to the run that takes the results");
  if (request.bundle) require_output_file(*request.bundle);
}

bool asks_to_train(const RunRequest& request) {
  return !request.overrides.train.empty() || request.retrain;
}

void refuse_needless_training(const RunRequest& request, const Plan& plan) {
  const bool has_profile = request.profile || request.from_uploads;
  if (!has_profile || !asks_to_train(request) || stages::post_link_needs_workloads(plan)) return;
  throw bad_input(
      fmt::format("{} builds from a profile that exists, so it cannot go with --train or --retrain",
                  request.profile ? "--profile" : "--from-uploads"),
      "drop one of them");
}

inlining::InlinerReplay replay_of(const ReplayChoice& own, const ReplayChoice& shared) {
  inlining::InlinerReplay replay;
  if (const auto mode = own.mode ? own.mode : shared.mode)
    replay.mode = named<inlining::ReplayMode>(*mode, "replay mode");
  if (const auto scope = own.scope ? own.scope : shared.scope)
    replay.scope = named<inlining::ReplayScope>(*scope, "replay scope");
  return replay;
}

void add_decisions_of(const Workspace& workspace, const store::Generation& generation,
                      pipeline::ReplayInput& replay) {
  const store::Store store(workspace.store, store::Purpose::Read);
  decisions(store, inlines_of(generation).record)([&](const InlineDecision& decision) {
    if (decision.phase == LtoPhase::Prelink) replay.callers.insert(decision.caller);
    if (inlining::needs_replay_line(decision)) replay.lines.push_back(inlining::replay_line(decision));
  });
}

pipeline::RunSpec plan_without_generation(const Workspace& workspace, const RunRequest& request) {
  pipeline::RunSpec spec = plan_from_project(workspace, request.overrides);
  const bool samples = spec.config.plan.recipe.training() == Training::Samples;
  if (!request.from_uploads || request.overrides.recipe || samples) return spec;
  // Uploads are samples, which need a recipe for samples.
  config::Overrides overrides = request.overrides;
  overrides.recipe = "csspgo";
  return plan_from_project(workspace, overrides);
}

// A generation brings its plan and its profile along, unless the request has its own.
pipeline::RunSpec plan_replay(const Workspace& workspace, const RunRequest& request) {
  const ReplayRequest& asked = request.replay;
  pipeline::ReplayInput replay{
      .source = *asked.source,
      .settings = {replay_of(asked.loader, asked.both), replay_of(asked.cgscc, asked.both)}};
  const FileOrGeneration source = file_or_generation(workspace, replay.source, "replay file");
  pipeline::RunSpec spec;
  if (const auto* generation = std::get_if<store::Generation>(&source)) {
    add_decisions_of(workspace, *generation, replay);
    spec = plan_from_generation(workspace, request.overrides, *generation);
    if (request.from_uploads && spec.config.plan.recipe.training() != Training::Samples) {
      throw bad_input(
          fmt::format("uploads are samples, which the recipe {} does not use", spec.config.plan.recipe.name),
          "add --recipe csspgo");
    }
    const bool wants_another_profile = request.profile || request.from_uploads || asks_to_train(request) ||
                                       config::chosen_recipe(request.overrides);
    // Its decisions and its profile are already patched.
    spec.config.plan.patch.replay.clear();
    if (generation->products.profile && !wants_another_profile) {
      take_profile_of(*generation, spec);
      spec.config.plan.patch = {};
    }
  } else {
    replay.lines = inlining::read_replay_file(std::get<fs::path>(source));
    spec = plan_without_generation(workspace, request);
  }
  spec.replay = std::move(replay);
  return spec;
}

Strings named_files(const RunRequest& request) {
  Strings names = request.results;
  for (const auto& name : {request.profile, request.replay.source, request.bundle}) {
    if (name) names.push_back(*name);
  }
  return names;
}

pipeline::RunSpec spec_for(const Workspace& workspace, const RunRequest& request,
                           const TemporaryDirectory& scratch) {
  check_flags(request);
  pipeline::RunSpec spec =
      request.replay.source ? plan_replay(workspace, request) : plan_without_generation(workspace, request);
  refuse_needless_training(request, spec.config.plan);

  if (request.profile) {
    const FileOrGeneration source = file_or_generation(workspace, *request.profile, "profile file");
    if (const auto* trained = std::get_if<store::Generation>(&source)) {
      take_profile_of(*trained, spec);
    } else {
      spec.profile = open_profile(workspace, source, spec.toolchain, scratch.path());
    }
  }
  spec.from_uploads = request.from_uploads;
  spec.remote = {.results = stages::open_results(request.results),
                 .stop_before_training = request.until.has_value(),
                 .bundle = request.bundle};
  spec.retrain = request.retrain;
  spec.named_files = named_files(request);
  spec.job = request.job;
  return spec;
}

}  // namespace

RunResult run(const Workspace& workspace, const RunRequest& request, const Observer& observer) {
  const TemporaryDirectory scratch;
  return pipeline::run(spec_for(workspace, request, scratch), observer);
}

std::vector<store::StageUse> dry_run(const Workspace& workspace, const RunRequest& request) {
  if (request.from_uploads || request.until || !request.results.empty())
    throw bad_input("--dry-run cannot foresee a run with --from-uploads, --until or --results",
                    "drop one of them");
  const TemporaryDirectory scratch;
  return pipeline::dry_run(spec_for(workspace, request, scratch));
}

}  // namespace pgoloop::workflows
