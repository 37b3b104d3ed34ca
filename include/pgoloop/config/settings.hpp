#pragma once

#include <vector>

#include "pgoloop/collect/sampling_settings.hpp"
#include "pgoloop/toolchain/option_set.hpp"
#include "pgoloop/toolchain/post_link.hpp"

namespace pgoloop::config {

struct InliningSettings {
  std::optional<bool> cost_benefit;  // unset: LLVM's choice for the kind of profile
  std::optional<int> savings_multiplier;
  bool loader = true;
  bool static_thresholds = false;
};

// For `pgoloop check`. Limits are shares: 0.02 is 2%.
struct GateSettings {
  std::optional<std::string> baseline;
  std::optional<double> max_slowdown;
  std::optional<double> max_size_growth;
  std::optional<double> min_overlap;
  std::optional<double> min_density;
};

// What a recipe may set, and pgoloop.toml and the command line may then override.
struct Settings {
  std::vector<LlvmOption> llvm;  // a later one of the same name wins
  CounterSettings counters;
  collect::SamplingSettings sampling;
  InliningSettings inlining;
  bool split_functions = false;
  std::string function_order;  // empty: the linker's own
  BoltSettings bolt;
  bool strip = false;
  Strings allowed_mismatches;
  bool record_inlines = true;
  Lto lto = Lto::Thin;
  std::optional<double> max_stale;
  GateSettings gate;

  // What the settings above ask of LLVM, with `llvm` having the last word.
  std::vector<LlvmOption> llvm_options() const;
};

}  // namespace pgoloop::config
