#pragma once

#include <optional>

#include "pgoloop/profile/density.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::collect {

// The [sampling] table; docs/settings.md describes each key.
struct SamplingSettings {
  std::string collector = "auto";
  std::optional<double> rate;  // unset: raised for a short workload
  int depth = 128;
  std::string event;          // empty: the first known one that works
  std::optional<int> period;  // unset: shortened for a short workload
  int min_density = profile::default_min_density;
  int max_runs = 10;
  double max_seconds = 60;
  bool scale_limits = true;

  int rounds = 1;
  bool probes = true;
  bool keep_branches = true;
  int max_contexts = profile::default_max_contexts;
  bool nest = true;
  bool duplicate_contexts = false;
  bool keep_frame_pointers = false;
  Strings profgen_options;

  bool operator==(const SamplingSettings&) const = default;
};

}  // namespace pgoloop::collect
