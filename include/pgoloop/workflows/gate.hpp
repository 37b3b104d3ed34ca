#pragma once

#include "pgoloop/model/gate.hpp"
#include "pgoloop/workflows/comparison.hpp"

namespace pgoloop::workflows {

struct GateRequest {
  std::string generation;
  std::optional<std::string> baseline;
  std::optional<std::string> promote;
  std::optional<std::string> against;
  Depth depth = Depth::Screen;
};

struct GateResult {
  GateReport report;
  std::optional<Comparison> comparison;  // with the baseline, if a threshold needs one
  std::optional<Error> error;
};

// Holds a generation to the thresholds of [check].
GateResult check_generation(Comparer& comparer, const GateRequest& request);

}  // namespace pgoloop::workflows
