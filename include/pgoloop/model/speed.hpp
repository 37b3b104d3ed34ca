#pragma once

#include <array>

#include "pgoloop/compare/statistics.hpp"
#include "pgoloop/model/ids.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop {

// One of several figures that a benchmark prints.
struct FigureReport {
  std::string name;
  bool higher_is_better = false;
  compare::Verdict verdict = compare::Verdict::Unclear;
  double ratio = 1;  // above 1, B is better
  std::optional<std::array<double, 2>> interval;
  double a_median = 0;
  double b_median = 0;

  void fields(auto& field) {
    field("name", name);
    field("higher_is_better", higher_is_better);
    field("verdict", verdict);
    field("ratio", ratio);
    field("interval", interval);
    field("a_median", a_median);
    field("b_median", b_median);
  }
};

// One benchmark of generation B against generation A (docs/compare.md).
struct SpeedReport {
  compare::Verdict verdict = compare::Verdict::Unclear;
  double ratio = 1;                               // above 1, B is faster
  std::optional<std::array<double, 2>> interval;  // 95%; absent with too few pairs
  std::size_t pairs = 0;
  bool ran_out = false;
  std::string metric;
  std::string command;
  double a_median = 0;
  double b_median = 0;
  bool used_build = false;
  std::vector<FigureReport> figures;
  std::optional<Hash> bench_hash;  // see identity_of_bench()
  // Set when the measurement comes from the store, and was not made just now.
  std::optional<GenerationId> against;

  double low() const { return interval->front(); }
  double high() const { return interval->back(); }

  void fields(auto& field) {
    field("verdict", verdict);
    field("ratio", ratio);
    field("interval", interval);
    field("pairs", pairs);
    field("ran_out", ran_out);
    field("metric", metric);
    field("command", command);
    field("a_median", a_median);
    field("b_median", b_median);
    field("used_build", used_build);
    field("figures", figures);
    field.if_set("bench_hash", bench_hash);
    field.if_set("against", against);
  }
};

// The same measurement, as of A against B.
SpeedReport reversed(SpeedReport speed);

}  // namespace pgoloop
