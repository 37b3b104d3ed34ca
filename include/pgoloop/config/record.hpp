// From a plan to what a generation records and back, and the other uses of a plan's values by name.
#pragma once

#include "pgoloop/config/config.hpp"
#include "pgoloop/model/comparison.hpp"
#include "pgoloop/store/generations.hpp"

namespace pgoloop::config {

// Fills in `recipe`, `options` and `plan`.
void record_plan(const Config& config, store::GenerationOrigin& origin);

// The plan that a generation was made with; nothing for an imported profile. A setting that its release
// did not record is taken from `unrecorded`.
std::optional<Plan> plan_of(const store::Generation& generation, const Plan& unrecorded = {});

// By key, such as "build.args".
using SettingValues = std::map<std::string, Document>;
SettingValues values_of(const buildsys::BuildSettings& build);
SettingValues values_of(const Plan& plan);
SettingValues values_of(const collect::Workload& workload);

// In the order of their keys. A workload's keys have its position in them, as in "train.0.command".
std::vector<SettingChange> changed_settings(const Plan& a, const Plan& b);

// `key` is one of values_of().
void copy_setting(const std::string& key, const Plan& from, Plan& to);

// The lines of a recipe file that make `changed` out of `base`.
std::string recipe_lines(const Plan& base, const Plan& changed);

}  // namespace pgoloop::config
