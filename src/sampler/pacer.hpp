// Decides how long a thread runs between two bursts, and keeps the accounts that this needs.
#pragma once

#include <chrono>
#include <optional>
#include <random>

namespace pgoloop::sampler {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline Clock::duration ticks(Seconds seconds) {
  return std::chrono::duration_cast<Clock::duration>(seconds);
}

class Pacer {
 public:
  Pacer(double rate, std::optional<double> budget, std::uint32_t seed)
      : period_(1 / rate), budget_(budget), random_(seed) {}

  Seconds mean_interval() const;
  // Random, or the timer could fall into step with a loop of the program.
  Seconds next_interval() { return around(mean_interval()); }
  Seconds around(Seconds mean) { return mean * std::uniform_real_distribution(0.5, 1.5)(random_); }
  // Any part of one, or threads that live for less than half an interval would never be sampled.
  Seconds first_interval() { return next_interval() * std::uniform_real_distribution(0.0, 1.0)(random_); }

  void count_cpu(Seconds time) { cpu_ += time; }
  // Adds the thread's way back onto a processor, which ends after the sampler's part.
  void count_hold(Seconds time) {
    last_hold_ = time + wake_up_;
    held_ += last_hold_;
  }
  // How much less CPU time than wall time a thread had between two stops.
  void count_lag(Seconds lag);
  // The last hold gave one.
  void count_burst();

  Seconds cpu() const { return cpu_; }
  Seconds held() const { return held_; }

 private:
  Seconds period_;
  std::optional<double> budget_;
  std::minstd_rand random_;
  Seconds cpu_ = {};
  Seconds held_ = {};
  Seconds last_hold_ = {};
  Seconds wake_up_ = std::chrono::microseconds(25);
  // Smoothed: waiting in proportion to the last burst would avoid the code that follows costly ones.
  Seconds cost_of_burst_ = std::chrono::microseconds(250);
};

}  // namespace pgoloop::sampler
