#include "pacer.hpp"

#include <algorithm>

namespace pgoloop::sampler {
namespace {

// The rest of a budget is for what a stop costs the thread in its own CPU time.
constexpr double usable_share = 0.5;
constexpr double smoothing = 1.0 / 16;
constexpr double max_slowdown = 4;
// With a longer lag the thread has slept or waited its turn, which is not the sampler's doing.
constexpr Seconds longest_wake_up = std::chrono::microseconds(250);

}  // namespace

void Pacer::count_lag(Seconds lag) {
  if (lag < longest_wake_up) wake_up_ += (std::max(lag, Seconds()) - wake_up_) * smoothing;
}

void Pacer::count_burst() {
  cost_of_burst_ += (last_hold_ - cost_of_burst_) * smoothing;
}

Seconds Pacer::mean_interval() const {
  Seconds mean = period_;
  if (budget_) {
    const double share = *budget_ * usable_share;
    const Seconds affordable = cost_of_burst_ * (1 - share) / share;
    // What was overspent, as by the first bursts or on starting threads, is paid back.
    const Seconds debt = std::max(Seconds(), held_ / share - held_ - cpu_);
    mean = std::max(mean, std::min(affordable + debt / 2, affordable * max_slowdown));
  }
  return mean;
}

}  // namespace pgoloop::sampler
