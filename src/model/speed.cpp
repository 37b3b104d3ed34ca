#include "pgoloop/model/speed.hpp"

namespace pgoloop {
namespace {

void reverse(auto& measured) {
  using compare::Verdict;
  if (measured.verdict != Verdict::Unclear)
    measured.verdict = measured.verdict == Verdict::Faster ? Verdict::Slower : Verdict::Faster;
  measured.ratio = 1 / measured.ratio;
  if (auto& interval = measured.interval) interval = {1 / interval->back(), 1 / interval->front()};
  std::swap(measured.a_median, measured.b_median);
}

}  // namespace

SpeedReport reversed(SpeedReport speed) {
  reverse(speed);
  for (FigureReport& figure : speed.figures) reverse(figure);
  return speed;
}

}  // namespace pgoloop
