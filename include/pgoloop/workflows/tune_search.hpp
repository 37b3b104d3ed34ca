// Each step is tried on top of the best so far, and stays if it looks faster. Steps that came close then get
// a second chance, together and on the new best. The best of many noisy looks is biased, so the winner must
// then beat `instr` in a fresh measurement.
#pragma once

#include "pgoloop/model/tuning.hpp"
#include "pgoloop/workflows/tune_steps.hpp"

namespace pgoloop::workflows {

struct SearchRules {
  double budget_seconds = 900;
  // A smaller gain on one input can come from where code happens to lie, and be a loss on the next.
  double min_gain = 0.01;
  std::optional<double> max_size_growth;
  std::optional<std::uint64_t> max_code_bytes;
  Strings steps;  // empty: all that are likely
  bool allows_runtime = false;
};

// A candidate that has been built.
struct Trial {
  GenerationId generation{};
  std::uint64_t code_bytes = 0;
  double build_seconds = 0;  // of its longest stage
};

// All that the search does to the world.
class Laboratory {
 public:
  using Judge = std::function<bool(const compare::Speed& so_far)>;

  virtual ~Laboratory() = default;
  // With the profile of `trained`, if that is given. Throws if the build fails.
  virtual Trial build(const Candidate& candidate, const std::optional<Trial>& trained) = 0;
  // What a search that was stopped has measured for these two with the same benchmark.
  virtual std::optional<SpeedReport> earlier_look(const Trial& a, const Trial& b) = 0;
  // `worth_going_on` may end it early.
  virtual SpeedReport measure(const Trial& a, const Trial& b, double seconds,
                              const Judge& worth_going_on) = 0;
  // On another workload, if there is one.
  virtual SpeedReport confirm(const Trial& a, const Trial& b, double seconds) = 0;
  // Nothing if it cannot be measured.
  virtual std::optional<std::uint64_t> peak_memory_bytes(const Trial& trial) = 0;
  virtual double seconds_spent() const = 0;
  virtual void announce(const Candidate& candidate) = 0;
};

struct SearchResult {
  Candidate winner;
  Trial trial;
  TuningReport report;
};

// Whether a candidate is worth more runs of the benchmark.
bool may_still_win(const compare::Speed& so_far);

// `start` is the build of the default Candidate.
SearchResult search(Laboratory& laboratory, const Trial& start, const ProgramFacts& facts,
                    const SearchRules& rules);

}  // namespace pgoloop::workflows
