#pragma once

#include "pgoloop/driver/comparison.hpp"

namespace pgoloop::driver {

struct GateRequest {
  std::string generation;
  std::optional<std::string> baseline;
  std::optional<std::string> promote;
  Depth depth = Depth::Screen;
};

struct GateResult {
  // A comparison with the baseline, if there is one, and `passed`, `checks` and `promoted`.
  Json document;
  std::optional<Error> error;
};

// Holds a generation to the thresholds of [check].
GateResult check_generation(Comparer& comparer, const GateRequest& request);

}  // namespace pgoloop::driver
