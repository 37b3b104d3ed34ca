#include "pgoloop/config/record.hpp"

#include <fmt/core.h>

#include "first_format.hpp"
#include "setting_fields.hpp"

namespace pgoloop::config {
namespace {

// The table binds to fields that it may change, so it gets a copy.
template <typename Settings>
SettingValues values_by_key(Settings copy, Fields::Mode mode) {
  SettingValues values;
  for (const Setting& setting : settings_of(copy)) values[setting.key] = value_of(setting, mode);
  return values;
}

SettingValues shown_values(const Plan& plan) {
  SettingValues values = values_by_key(plan, Fields::Mode::Write);
  values.erase("llvm.options");
  values["llvm"] = Document::of(spelled(plan.llvm_options()));
  values["recipe"] = Document::of(plan.recipe.source);
  values["stages"] = Document::of(plan.recipe.stages);
  values["build.env"] = Document::of(plan.env_hash.empty() ? "" : "hash " + plan.env_hash.substr(0, 8));
  for (std::size_t i = 0; i < plan.workloads.size(); ++i) {
    for (const auto& [key, value] : values_by_key(plan.workloads[i], Fields::Mode::Write))
      values[replace_all(key, "train.", fmt::format("train.{}.", i))] = value;
  }
  return values;
}

}  // namespace

void record_plan(const Config& config, store::GenerationOrigin& origin) {
  Plan plan = config.plan;
  origin.recipe = plan.recipe.name;
  origin.plan = Document::of(PlanFields{plan, PlanFields::Form::Exact}, Fields::Mode::WriteExactly);
  origin.options = Document::of(PlanFields{plan, PlanFields::Form::Shown});
  origin.options.add({{"bench", Document{{"command", config.bench.workload.command}}}});
}

std::optional<Plan> plan_of(const store::Generation& generation, const Plan& unrecorded) {
  if (!generation.origin.plan) return plan_of_first_format(generation, unrecorded);
  Plan plan = unrecorded;
  PlanFields fields{plan, PlanFields::Form::Exact};
  generation.origin.plan->reader().walk(fields);
  return plan;
}

SettingValues values_of(const buildsys::BuildSettings& build) {
  return values_by_key(build, Fields::Mode::WriteExactly);
}

SettingValues values_of(const Plan& plan) {
  return values_by_key(plan, Fields::Mode::WriteExactly);
}

SettingValues values_of(const collect::Workload& workload) {
  return values_by_key(workload, Fields::Mode::WriteExactly);
}

std::vector<SettingChange> changed_settings(const Plan& a, const Plan& b) {
  std::map<std::string, SettingChange> by_key;
  for (const auto& [key, value] : shown_values(a)) by_key[key].a = value;
  for (const auto& [key, value] : shown_values(b)) by_key[key].b = value;
  std::vector<SettingChange> changes;
  for (const auto& [key, change] : by_key) {
    if (change.a != change.b) changes.push_back({key, change.a, change.b});
  }
  return changes;
}

void copy_setting(const std::string& key, const Plan& from, Plan& to) {
  const Document value = values_of(from).at(key);
  for (const Setting& setting : settings_of(to)) {
    if (setting.key == key) walk_value(value.reader(), setting);
  }
}

std::string recipe_lines(const Plan& base, const Plan& changed) {
  const SettingValues before = values_by_key(base, Fields::Mode::Write);
  std::string lines;
  for (const auto& [key, value] : values_by_key(changed, Fields::Mode::Write)) {
    // TOML writes booleans, numbers, strings and lists of strings as JSON does.
    if (value != before.at(key)) lines += fmt::format("{} = {}\n", key, value.text());
  }
  return lines;
}

}  // namespace pgoloop::config
