#include "first_format.hpp"

#include <algorithm>

#include "setting_fields.hpp"

namespace pgoloop::config {
namespace {

// The recipes that release shipped. They are listed here because today's files may differ.
std::vector<StageKind> stages_of(const std::string& recipe, const std::optional<StoredProfile>& profile) {
  using enum StageKind;
  const std::vector<StageKind> instr = {Instrument, Train, Merge, Optimize};
  std::vector<StageKind> cs_instr = {Instrument, Train, Merge, CsInstrument, Train, Merge, Optimize};
  std::vector<StageKind> autofdo = {Probe, Sample, Profgen, Merge, Optimize};
  const std::vector<StageKind> csspgo = {Probe, Sample, Profgen, Merge, Preinline, Optimize};
  const std::map<std::string, std::vector<StageKind>> shipped = {
      {"baseline", {Optimize}}, {"instr", instr},        {"cs-instr", cs_instr},       {"autofdo", autofdo},
      {"csspgo", csspgo},       {"csspgo-flat", csspgo}, {"no-loader-inline", autofdo}};
  if (shipped.contains(recipe)) return shipped.at(recipe);

  // A user's own recipe file may have changed or gone, so its stages are told from its profile.
  if (!profile) return {Optimize};
  if (profile->kind == ProfileKind::ContextSensitiveIr) return cs_instr;
  if (profile->kind == ProfileKind::Line) return autofdo;
  return profile->kind == ProfileKind::Probe ? csspgo : instr;
}

// Format 1 recorded [inlining] and split_functions only as the LLVM options that they came to. If all the
// options of `settings` are there, they are taken out, so that changing the setting takes effect again.
bool take_options_of(const Plan& settings, Plan& plan) {
  const std::vector<LlvmOption> options = settings.llvm_options();
  const auto is_recorded = [&](const LlvmOption& option) {
    return std::ranges::count(plan.llvm, option) > 0;
  };
  if (!std::ranges::all_of(options, is_recorded)) return false;
  for (const LlvmOption& option : options) std::erase(plan.llvm, option);
  return true;
}

void recover_named_settings(Plan& plan, const store::Generation& generation) {
  plan.inlining = {};
  for (const bool on : {false, true}) {
    if (take_options_of({.inlining = {.cost_benefit = on}}, plan)) plan.inlining.cost_benefit = on;
  }
  const auto multiplier = std::ranges::find(plan.llvm, "inline-savings-multiplier", &LlvmOption::name);
  if (multiplier != plan.llvm.end()) {
    const auto value = static_cast<int>(std::strtol(multiplier->value.value_or("").c_str(), nullptr, 10));
    if (take_options_of({.inlining = {.savings_multiplier = value}}, plan))
      plan.inlining.savings_multiplier = value;
  }
  // The setting also flattens the profile, which the same options do not if a user gives them.
  const bool flattened = std::ranges::count(generation.stages, "flatten", &store::StageUse::kind) > 0;
  plan.inlining.loader = !(flattened && take_options_of({.inlining = {.loader = false}}, plan));
  plan.inlining.static_thresholds = take_options_of({.inlining = {.static_thresholds = true}}, plan);
  plan.layout.split_functions = take_options_of({.layout = {.split_functions = true}}, plan);
}

// Format 1 recorded only a workload's name, commands, weight and inputs.
void recover_workloads(Plan& plan, const Plan& unrecorded) {
  for (collect::Workload& workload : plan.workloads) {
    for (collect::Workload whole : unrecorded.workloads) {
      if (whole.command != workload.command || whole.server != workload.server) continue;
      whole.name = workload.name;
      whole.weight = workload.weight;
      whole.inputs = workload.inputs;
      workload = whole;
    }
  }
}

}  // namespace

std::optional<Plan> plan_of_first_format(const store::Generation& generation, const Plan& unrecorded) {
  const store::GenerationOrigin& origin = generation.origin;
  const bool is_imported_profile = origin.options == Document();
  if (is_imported_profile) return std::nullopt;
  Plan plan = unrecorded;
  PlanFields fields{plan, PlanFields::Form::Shown};
  origin.options.reader().walk(fields);
  plan.recipe.name = origin.recipe;
  plan.recipe.stages = stages_of(plan.recipe.source, generation.products.profile);
  plan.clang = origin.toolchain.clang;
  recover_named_settings(plan, generation);
  recover_workloads(plan, unrecorded);
  return plan;
}

}  // namespace pgoloop::config
