// From settings to the option set of one build.
#include <algorithm>

#include "loop.hpp"
#include "pgoloop/toolchain/option_check.hpp"

namespace pgoloop::driver {
namespace {

// No cache, and no stage's key, looks into a file that an option names. Named by its content, it
// is part of them all.
void store_named_file(store::Store& store, const fs::path& project, LlvmOption& option) {
  if (!option.value || contains(option.name, "output") || contains(option.name, "dump")) return;
  std::error_code unreadable;
  const fs::path file = project / *option.value;
  if (!fs::is_regular_file(file, unreadable) ||
      option.value->find_first_not_of("0123456789") == std::string::npos)
    return;
  option.value = store.object_path(store.put_object(file));
}

}  // namespace

OptionSet options_from(const config::Settings& settings, const std::optional<ProfileUse>& profile,
                       const Toolchain& toolchain, store::Store& store, const fs::path& project) {
  OptionSet options{.profile = profile, .lto = settings.lto};
  if (profile && is_sampled(profile->kind)) {
    options.anchors = anchors_for(profile->kind);
    options.frame_pointers = settings.sampling.keep_frame_pointers;
  }
  for (LlvmOption& option : settings.llvm_options()) {
    store_named_file(store, project, option);
    options.set(option);
  }
  if (profile && !settings.function_order.empty())
    options.linker_options.push_back("--call-graph-profile-sort=" + settings.function_order);
  if (profile) adopt_driver_options(toolchain, options);
  return options;
}

OptionSet common_options(const Loop& loop) {
  std::optional<ProfileUse> profile;
  if (loop.profile) profile = {loop.store().object_path(loop.profile->hash), loop.profile->kind};
  return options_from(loop.settings(), profile, loop.toolchain, loop.store(), loop.project());
}

void note_settings_without_effect(const Loop& loop) {
  const config::InliningSettings& inlining = loop.settings().inlining;
  const bool sampled = loop.profile && is_sampled(loop.profile->kind);
  const auto note_if = [&](bool holds, const char* message) {
    if (holds) loop.job.note(message);
  };
  const bool asked = inlining.cost_benefit.value_or(false);
  note_if((asked || inlining.savings_multiplier) && !loop.profile,
          "cost-benefit inlining has no effect without a profile");
  note_if(asked && loop.profile && inlining.static_thresholds,
          "cost-benefit inlining has no effect with static_thresholds, which leaves no call site hot");
  note_if(asked && sampled,
          "with a sample profile, cost-benefit analysis decides only what postlink's CGSCC inliner inlines, "
          "not what the sample loader does");
  note_if(inlining.savings_multiplier && loop.profile && !inlining.cost_benefit.value_or(!sampled),
          "savings_multiplier has no effect while cost-benefit inlining is off; set cost_benefit = true "
          "under [inlining]");
  note_if(!inlining.loader && !sampled, "[inlining] loader = false has no effect without a sample profile");
  note_if(!inlining.loader && sampled && !inlining.static_thresholds,
          "the sample loader inlines nothing, but the CGSCC inliner still inlines on the merged counts; "
          "static_thresholds = true under [inlining] holds it to its static thresholds");
  note_if(loop.settings().split_functions && !loop.profile,
          "function splitting has no effect without a profile");
}

}  // namespace pgoloop::driver
