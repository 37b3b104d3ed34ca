// Views of a comparison, or of a check.
#pragma once

#include "pgoloop/model/comparison.hpp"
#include "pgoloop/model/gate.hpp"

namespace pgoloop::report {

// `compare` has only the first, and `check` has the second and perhaps the first.
struct Verdict {
  std::optional<Comparison> comparison;
  std::optional<GateReport> gate;

  void fields(auto& field) {
    if (comparison) comparison->fields(field);
    if (gate) gate->fields(field);
  }
};

std::string comparison_text(const Verdict& verdict);
std::string comparison_markdown(const Verdict& verdict);

// "1.08x (1.05 to 1.11)", or "-".
std::string ratio_text(const std::optional<SpeedReport>& speed);

}  // namespace pgoloop::report
