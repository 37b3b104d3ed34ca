#include "bisect_culprits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/config/record.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::workflows {
namespace {

bool bears_on_optimized_build(const std::string& key) {
  static const Strings others = {"sampling.", "instrument.",    "verify.",    "audit.",
                                 "patch.",    "record_inlines", "toolchain.", "llvm."};
  return key == "sampling.keep_frame_pointers" || key == "verify.enabled" ||
         std::ranges::none_of(others, [&](const std::string& start) { return key.starts_with(start); });
}

std::optional<std::string> toml_of(const Document& value) {
  const std::string text = value.text();
  return text == "null" || text == R"("")" ? std::nullopt : std::optional(text);
}

}  // namespace

void PlanChange::undo(const Plan& good_plan, Plan& plan) const {
  if (!is_llvm_option()) return config::copy_setting(name, good_plan, plan);
  std::erase_if(plan.llvm, [&](const LlvmOption& option) { return "-" + option.name == name; });
  if (good) plan.llvm.push_back(LlvmOption::parse(*good, "GOOD"));
}

void PlanChange::add_undoing(const Plan& mended, Fix& fix) const {
  if (!good) return fix.unset.push_back(name);
  if (!is_llvm_option()) return fix.set.push_back(name + "=" + *good);
  // In pgoloop.toml the list takes the place of the whole line, so it has the options that stay too.
  const std::string options = "llvm.options=" + config::values_of(mended).at("llvm.options").text();
  if (std::ranges::count(fix.set, options) == 0) fix.set.push_back(options);
}

std::vector<PlanChange> plan_changes(const Plan& good, const Plan& bad) {
  std::map<std::string, PlanChange> by_name;
  for (const auto& [key, value] : config::values_of(good)) by_name[key].good = toml_of(value);
  for (const auto& [key, value] : config::values_of(bad)) by_name[key].bad = toml_of(value);
  for (const LlvmOption& option : good.llvm) by_name["-" + option.name].good = option.spelled();
  for (const LlvmOption& option : bad.llvm) by_name["-" + option.name].bad = option.spelled();
  std::vector<PlanChange> changes;
  for (const auto& [name, change] : by_name) {
    if (change.good != change.bad && bears_on_optimized_build(name))
      changes.push_back({name, change.good, change.bad});
  }
  return changes;
}

void take_training(const Plan& from, Plan& to) {
  to.recipe = from.recipe;
  to.counters = from.counters;
}

Plan without_optimizations(Plan plan) {
  plan.recipe = {.name = "reference", .source = "baseline", .stages = {StageKind::Optimize}};
  plan.lto = Lto::None;
  plan.untrained = {};
  plan.llvm = {};
  plan.inlining = {};
  plan.layout = {};
  plan.bolt = {};
  plan.strip = false;
  plan.patch = {};
  return plan;
}

Culprit culprit_of(const PlanChange& change) {
  return {CulpritKind::Setting, change.name,
          fmt::format("It is {} in GOOD, and {} in BAD.", change.good.value_or("not set"),
                      change.bad.value_or("not set"))};
}

Culprit culprit_of(const profile::Mixer::Difference& function) {
  if (function.name == profile::thresholds_name) {
    return {CulpritKind::Setting, function.name,
            "The lines of hot and cold have moved, since some functions have a much larger or smaller share "
            "of the "
            "counts. 'pgoloop compare' shows which."};
  }
  return {CulpritKind::Function, demangled(function.name.substr(function.name.rfind(';') + 1)),
          fmt::format("{} has {} of the counts in GOOD, and {} in BAD.", profile::display_name(function.name),
                      percent(function.in_donor), percent(function.in_base))};
}

Culprit culprit_of(const inlining::ChangedCall& change, bool is_inlined_in_bad, SourceLines& source) {
  const InlineDecision& decision = change.inlining;
  const CulpritCall call{.caller = demangled(decision.caller),
                         .callee = demangled(decision.callee),
                         .site = site_of(decision),
                         .chain = inlining::format_chain(change.line().chain),
                         .file = decision.file,
                         .line = decision.line,
                         .source_line = source.at(decision.file, decision.line),
                         .inlined = is_inlined_in_bad,
                         .phase = name_of(decision.phase),
                         .inliner = name_of(decision.inliner),
                         .reason = decision.reason,
                         .refusal = change.refusal,
                         .unit = decision.unit};
  return {
      .kind = CulpritKind::Inline,
      .name = fmt::format("{} in {}", short_name(decision.callee), short_name(decision.caller)),
      .detail = fmt::format("{} inlines it in {} ({}: {}), and {} does not{}.", call.inlined ? "BAD" : "GOOD",
                            call.phase, call.inliner, call.reason, call.inlined ? "GOOD" : "BAD",
                            call.refusal ? " (" + *call.refusal + ")" : ""),
      .call = call};
}

}  // namespace pgoloop::workflows
