#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/pipeline/run.hpp"
#include "pgoloop/stages/post_link.hpp"

namespace pgoloop::pipeline {
namespace {

void fit_to_remote_training(Plan& plan, const RemoteTraining& remote) {
  int last_with_results = 0;
  for (const stages::TrainingResult& result : remote.results)
    last_with_results = std::max(last_with_results, result.round);
  const int last_begun = remote.stop_before_training ? last_with_results + 1 : last_with_results;
  if (last_begun > plan.training_rounds()) {
    throw bad_input(fmt::format("the recipe {} has no round {}", plan.recipe.name, last_begun),
                    "use the recipe that made the bundle, and no further --until");
  }
  // Each round of sampling gives a whole profile, so the later ones can be left out.
  if (plan.recipe.training() == Training::Samples) plan.sampling.rounds = last_begun;

  const int last_needed = remote.stop_before_training ? last_with_results : plan.training_rounds();
  for (int round = 1; round <= last_needed; ++round) {
    if (!remote.results_of(round).empty()) continue;
    throw bad_input(fmt::format("there is no result for round {} of {}", round, plan.recipe.name),
                    "make its bundle with the earlier rounds' --results and --until build --bundle FILE, "
                    "and then give all results");
  }
}

}  // namespace

std::vector<stages::TrainingResult> RemoteTraining::results_of(int round) const {
  std::vector<stages::TrainingResult> found = results;
  std::erase_if(found, [&](const stages::TrainingResult& result) { return result.round != round; });
  return found;
}

void fit_plan(RunSpec& spec) {
  Plan& plan = spec.config.plan;
  const bool recipe_trains = plan.recipe.training() != Training::None;
  const bool trains = recipe_trains && !spec.has_profile();
  if (spec.remote.is_used()) {
    if (!trains) {
      throw bad_input("--until and --results are for a run that trains",
                      "drop them, or --profile, or choose another --recipe");
    }
    fit_to_remote_training(plan, spec.remote);
  }
  if (spec.replay && !plan.record_inlines) {
    throw bad_input("a replay is checked against the build's inline decisions, but record_inlines is off",
                    "add --set record_inlines=true");
  }
  if (spec.has_profile() && !recipe_trains) {
    throw bad_input(
        fmt::format("the recipe {} uses no profile", plan.recipe.name),
        fmt::format("drop {}, or choose another --recipe", spec.profile ? "--profile" : "--from-uploads"));
  }
  // This generation will be sampled in production in its turn.
  if (spec.from_uploads) plan.sampling.keep_frame_pointers = true;

  if (!trains && !stages::post_link_needs_workloads(plan)) {
    plan.workloads.clear();
  } else if (plan.workloads.empty()) {
    throw bad_input(fmt::format("the recipe {} needs a workload to train on", plan.recipe.name),
                    R"(pass --train '"$PGOLOOP_BUILD/app" ARGS', or add a [[train]] table to pgoloop.toml)");
  }
}

}  // namespace pgoloop::pipeline
