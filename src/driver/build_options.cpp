// From settings to the option set of one build.
#include <algorithm>

#include "loop.hpp"
#include "pgoloop/toolchain/option_check.hpp"

namespace pgoloop::driver {
namespace {

// No cache, and no stage's key, looks into a file that an option names. Named by its content, it
// is part of them all.
void store_named_file(const Loop& loop, LlvmOption& option) {
  if (!option.value || contains(option.name, "output") || contains(option.name, "dump")) return;
  std::error_code unreadable;
  const fs::path file = loop.project() / *option.value;
  if (!fs::is_regular_file(file, unreadable) ||
      option.value->find_first_not_of("0123456789") == std::string::npos)
    return;
  option.value = loop.store().object_path(loop.store().put_object(file));
}

}  // namespace

OptionSet common_options(const Loop& loop) {
  OptionSet options;
  if (loop.profile) options.profile = {loop.store().object_path(loop.profile->hash), loop.profile->kind};
  if (loop.profile && is_sampled(loop.profile->kind)) {
    options.anchors = anchors_for(loop.profile->kind);
    options.frame_pointers = loop.settings().sampling.keep_frame_pointers;
  }
  for (LlvmOption& option : loop.settings().llvm_options()) {
    store_named_file(loop, option);
    options.set(option);
  }
  if (options.profile) adopt_driver_options(loop.toolchain, options);
  return options;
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
