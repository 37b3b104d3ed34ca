// Says whether a build is good or bad, by a test command or by its speed against GOOD.
#pragma once

#include "pgoloop/workflows/bisect.hpp"
#include "pgoloop/workflows/comparison.hpp"

namespace pgoloop::workflows {

// A verdict that could name a culprit has to come out the same twice.
enum class Care { Once, Twice };

class BuildJudge {
 public:
  BuildJudge(Comparer& comparer, const BisectRequest& request, Subject good)
      : comparer_(comparer), request_(request), good_(std::move(good)) {}

  // Nothing if BAD is worse than GOOD, as it should be; else what was found in place of that. It measures
  // `speed` unless that is known.
  std::optional<std::string> compare_ends(const Subject& bad, std::optional<SpeedReport>& speed);
  // Fills in the verdict, and what it rests on.
  void judge(const Subject& build, Care care, Try& result);

 private:
  void test(const Subject& build, Try& result);
  void measure(const Subject& build, Try& result);

  Comparer& comparer_;
  const BisectRequest& request_;
  Subject good_;
  double whole_ratio_ = 1;
  std::optional<double> test_timeout_ = comparer_.config().bench.workload.timeout;
};

}  // namespace pgoloop::workflows
