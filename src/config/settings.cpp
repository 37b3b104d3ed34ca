#include "pgoloop/config/settings.hpp"

namespace pgoloop::config {

std::vector<LlvmOption> Settings::llvm_options() const {
  OptionSet set;
  const auto add = [&](const char* origin, const std::string& option) {
    set.set(LlvmOption::parse(option, origin));
  };
  if (inlining.cost_benefit) {
    add("[inlining] cost_benefit",
        std::string("-inline-enable-cost-benefit-analysis=") + (*inlining.cost_benefit ? "1" : "0"));
  }
  if (inlining.savings_multiplier) {
    add("[inlining] savings_multiplier",
        "-inline-savings-multiplier=" + std::to_string(*inlining.savings_multiplier));
  }
  if (!inlining.loader) {
    for (const char* option : {"-disable-sample-loader-inlining", "-sample-profile-merge-inlinee"})
      add("[inlining] loader", option);
  }
  if (inlining.static_thresholds) {
    // No count is then hot or cold. Lowering -hot-callsite-threshold instead would not reach prelink.
    for (const char* option :
         {"-profile-summary-hot-count=18446744073709551615", "-profile-summary-cold-count=0"}) {
      add("[inlining] static_thresholds", option);
    }
  }
  // Unlike the driver's flag, this spelling is known to both phases and to the ThinLTO cache.
  if (split_functions) add("[layout] split_functions", "-enable-split-machine-functions");
  for (const LlvmOption& option : llvm) set.set(option);
  return set.llvm;
}

}  // namespace pgoloop::config
