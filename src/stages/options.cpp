#include "pgoloop/stages/options.hpp"

#include "pgoloop/toolchain/option_check.hpp"

namespace pgoloop::stages {
namespace {

bool may_name_an_input(const LlvmOption& option) {
  if (!option.value || contains(option.name, "output") || contains(option.name, "dump")) return false;
  const bool is_number = option.value->find_first_not_of("0123456789") == std::string::npos;
  return !is_number;
}

// The user's own value for it stands.
void set_default(OptionSet& options, std::string_view option, const std::string& origin) {
  const LlvmOption parsed = LlvmOption::parse(option, origin);
  if (!options.has(parsed.name)) options.set(parsed);
}

}  // namespace

OptionSet base_options(const Plan& plan, const std::optional<ProfileUse>& profile,
                       const Toolchain& toolchain) {
  OptionSet options{.profile = profile, .llvm = plan.llvm_options(), .lto = plan.lto};
  if (!profile) return options;
  if (is_sampled(profile->kind)) {
    options.anchors = anchors_for(profile->kind);
    options.frame_pointers = plan.sampling.keep_frame_pointers;
    // Each compile gets it anyway. A link's threads would garble the figures that staleness is read from.
    std::erase_if(options.llvm,
                  [](const LlvmOption& option) { return option.name == "report-profile-staleness"; });
  } else {
    options.counters.continuous = plan.counters.continuous;
  }
  // Each function names all that its profile would inline, and ThinLTO imports those at 100 times its size
  // limit. With LLVM's factor of 0.7 it goes on to what they name, until each module has most of the hot
  // code.
  if (profile->kind == ProfileKind::Probe)
    set_default(options, "-import-instr-evolution-factor=0.1", "a profile by pseudo probes");
  if (!plan.layout.function_order.empty())
    options.linker_options.push_back("--call-graph-profile-sort=" + plan.layout.function_order);
  adopt_driver_options(toolchain, options);
  return options;
}

void keep_branches(OptionSet& options) {
  for (const char* option : {"-max-speculation-depth=0", "-phi-node-folding-threshold=0",
                             "-speculate-one-expensive-inst=false", "-simplifycfg-branch-fold-threshold=0"})
    set_default(options, option, "sampling.keep_branches");
}

void store_named_files(OptionSet& options, store::Store& store, const fs::path& project) {
  for (LlvmOption& option : options.llvm) {
    std::error_code unreadable;
    if (may_name_an_input(option) && fs::is_regular_file(project / *option.value, unreadable))
      option.value = store.object_path(store.put_object(project / *option.value));
  }
}

Strings settings_without_effect(const Plan& plan, std::optional<ProfileKind> profile) {
  const InliningSettings& inlining = plan.inlining;
  const bool sampled = profile && is_sampled(*profile);
  const bool asks_for_cost_benefit = inlining.cost_benefit == true;
  const bool uses_cost_benefit = inlining.cost_benefit.value_or(!sampled);
  Strings notes;
  if (!profile && (asks_for_cost_benefit || inlining.savings_multiplier))
    notes.emplace_back("cost-benefit inlining has no effect without a profile");
  if (profile && asks_for_cost_benefit && inlining.static_thresholds)
    notes.emplace_back(
        "cost-benefit inlining has no effect with static_thresholds, which leaves no call site hot");
  if (sampled && asks_for_cost_benefit) {
    notes.emplace_back(
        "with a sample profile, cost-benefit analysis decides only what postlink's CGSCC inliner inlines, "
        "not what the sample loader does");
  }
  if (profile && inlining.savings_multiplier && !uses_cost_benefit) {
    notes.emplace_back(
        "savings_multiplier has no effect while cost-benefit inlining is off; set cost_benefit = true "
        "under [inlining]");
  }
  if (!sampled && !inlining.loader)
    notes.emplace_back("[inlining] loader = false has no effect without a sample profile");
  if (sampled && !inlining.loader && !inlining.static_thresholds) {
    notes.emplace_back(
        "the sample loader inlines nothing, but the CGSCC inliner still inlines on the merged counts; "
        "static_thresholds = true under [inlining] holds it to its static thresholds");
  }
  if (!profile && plan.layout.split_functions)
    notes.emplace_back("function splitting has no effect without a profile");
  return notes;
}

}  // namespace pgoloop::stages
