#include "forecast.hpp"

#include "pgoloop/stages/post_link.hpp"
#include "pgoloop/stages/verify.hpp"

namespace pgoloop::pipeline {
namespace {

Strings training_names(const Plan& plan) {
  Strings names;
  for (int round = 1; round <= plan.training_rounds(); ++round) {
    if (plan.recipe.training() == Training::Counts) {
      names.emplace_back(round == 1 ? "instrument" : "cs-instrument");
      append(names, stages::for_each_workload(plan, "train"));
    } else {
      names.emplace_back("probe");
      append(names, stages::for_each_workload(plan, "sample"));
      append(names, stages::for_each_workload(plan, "profgen"));
    }
    names.emplace_back("merge");
    if (plan.recipe.has(StageKind::Preinline)) names.emplace_back("preinline");
  }
  return names;
}

}  // namespace

Strings stage_names(const RunSpec& spec) {
  const Plan& plan = spec.config.plan;
  Strings names;
  if (plan.verify.enabled) names.emplace_back("reference");
  append(names, spec.profile ? Strings{"import"} : training_names(plan));
  const bool has_samples =
      spec.profile ? is_sampled(spec.profile->kind) : plan.recipe.training() == Training::Samples;
  if (has_samples && !plan.inlining.loader) names.emplace_back("flatten");
  const bool has_counts = !has_samples && (spec.profile || plan.recipe.training() == Training::Counts);
  if (has_counts && plan.untrained == Untrained::Speed) names.emplace_back("trim");
  if (spec.patch_profile && (has_samples || has_counts)) names.emplace_back("patch");
  names.emplace_back("optimize");
  if (plan.record_inlines) names.emplace_back("inlines");
  names.emplace_back("audit");
  if (plan.verify.enabled) names.push_back(stages::verify_stage_name(plan));
  if (spec.profile || spec.patch_profile) names.emplace_back("staleness");
  for (const stages::PostLinkStep* step : stages::post_link_steps(plan))
    append(names, step->stage_names(plan));
  if (!plan.verify.command.empty()) names.emplace_back("test");
  return names;
}

}  // namespace pgoloop::pipeline
