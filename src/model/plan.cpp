#include "pgoloop/model/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgoloop {

const Strings& names_of(StageKind) {
  static const Strings names = {"instrument", "cs-instrument", "train",     "probe",   "sample",
                                "profgen",    "merge",         "preinline", "optimize"};
  return names;
}

const Strings& names_of(BoltProfile) {
  static const Strings names = {"instrument", "samples"};
  return names;
}

const Strings& names_of(Untrained) {
  static const Strings names = {"size", "speed"};
  return names;
}

bool Recipe::has(StageKind stage) const {
  return std::ranges::count(stages, stage) > 0;
}

Training Recipe::training() const {
  if (has(StageKind::Sample)) return Training::Samples;
  return has(StageKind::Train) ? Training::Counts : Training::None;
}

int Plan::training_rounds() const {
  if (recipe.training() == Training::Samples) return sampling.rounds;
  return static_cast<int>(std::ranges::count(recipe.stages, StageKind::Train));
}

std::vector<LlvmOption> Plan::llvm_options() const {
  OptionSet set;
  const auto add = [&](const char* origin, const std::string& option) {
    set.set(LlvmOption::parse(option, origin));
  };
  if (inlining.cost_benefit) {
    add("[inlining] cost_benefit",
        fmt::format("-inline-enable-cost-benefit-analysis={:d}", *inlining.cost_benefit));
  }
  if (inlining.savings_multiplier) {
    add("[inlining] savings_multiplier",
        fmt::format("-inline-savings-multiplier={}", *inlining.savings_multiplier));
  }
  if (!inlining.loader) {
    add("[inlining] loader", "-disable-sample-loader-inlining");
    add("[inlining] loader", "-sample-profile-merge-inlinee");
  }
  if (inlining.static_thresholds) {
    // No count is then hot or cold. Lowering -hot-callsite-threshold instead would not reach prelink.
    add("[inlining] static_thresholds", "-profile-summary-hot-count=18446744073709551615");
    add("[inlining] static_thresholds", "-profile-summary-cold-count=0");
  }
  if (untrained == Untrained::Speed) {
    add("untrained", "-pgso=false");
    // This is the threshold of a call without a count.
    add("untrained", "-inline-cold-callsite-threshold=225");
  }
  // Unlike the driver's flag, this spelling is known to both phases and to the ThinLTO cache.
  if (layout.split_functions) add("[layout] split_functions", "-enable-split-machine-functions");
  for (const LlvmOption& option : llvm) set.set(option);
  return set.llvm;
}

}  // namespace pgoloop
