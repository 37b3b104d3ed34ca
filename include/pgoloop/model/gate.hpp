// The result of holding a generation to the thresholds of [check] (docs/compare.md).
#pragma once

#include <optional>
#include <vector>

#include "pgoloop/model/ids.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {

enum class CheckStatus { Passed, Failed, Skipped };
inline const Strings& names_of(CheckStatus) {
  static const Strings names = {"passed", "failed", "skipped"};
  return names;
}

struct Check {
  std::string name;
  CheckStatus status = CheckStatus::Skipped;
  std::optional<double> value;
  double limit = 0;
  std::string message;

  void fields(auto& field) {
    field("name", name);
    field("status", status);
    field("value", value);
    field("limit", limit);
    field("message", message);
  }
};

struct Promotion {
  std::string label;
  std::optional<GenerationId> from;

  void fields(auto& field) {
    field("label", label);
    field("from", from);
  }
};

struct GateReport {
  GenerationId generation{};
  bool passed = false;
  std::vector<Check> checks;
  std::optional<Promotion> promoted;

  void fields(auto& field) {
    field("generation", generation);
    field("passed", passed);
    field("checks", checks);
    field("promoted", promoted);
  }
};

}  // namespace pgoloop
