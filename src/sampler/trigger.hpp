// When one thread is stopped for a burst, and by what: its UserClock or, for want of one, an interrupt.
#pragma once

#include "proc_files.hpp"
#include "user_clock.hpp"

namespace pgoloop::sampler {

class Trigger {
 public:
  Trigger(pid_t thread, Pacer& pacer);

  // Also after an exec, which resets the thread's signals.
  void start();
  void stop();

  // Interrupts the thread if it has no clock and is due. Gives the time to ask again.
  Clock::time_point poll(Clock::time_point now, Seconds least_pause);
  // Then a stop is on its way.
  bool is_interrupted() const { return is_interrupted_; }
  bool is_stopping_elsewhere() const;
  // When the clock will tick, for a thread that has lately run without a pause.
  std::optional<Clock::time_point> foreseen_tick() const;
  void stop_foreseeing() { runs_steadily_ = false; }

  // To be called some times a second. It keeps the accounts, and replaces a clock that has gone silent.
  void watch(Clock::time_point now);
  // For a thread that a signal has just woken: no earlier than the start of its sleep.
  Clock::time_point asleep_since(Clock::time_point now) const;

  // At a stop of its own making. False if the thread has not run enough since its last burst.
  bool take_turn(Clock::time_point noticed);
  // Before the thread goes on from any stop.
  void before_resume(bool has_ticked);
  void count_cpu();

 private:
  void set(Seconds interval);
  Seconds time_left() const { return cpu_when_set_ + interval_ - cpu_; }
  Clock::time_point end_rest_when_due(Clock::time_point now, Seconds least_pause);

  pid_t thread_;
  Pacer* pacer_;
  ThreadProbe probe_;
  std::optional<UserClock> clock_;
  Blocking blocking_ = Blocking::Brief;
  bool is_started_ = false;
  bool is_resting_ = false;  // without its clock, until shortly before it is due
  bool is_interrupted_ = false;
  bool runs_steadily_ = false;
  int processor_ = -1;
  Seconds cpu_ = {};
  std::uint64_t turns_ = 0;  // on a processor
  std::uint64_t turns_when_set_ = 0;
  Seconds interval_ = {};
  Seconds cpu_when_set_ = {};
  Clock::time_point set_at_;
  Clock::time_point due_;
  ThreadTimes last_seen_;
  Clock::time_point unchanged_since_;
};

}  // namespace pgoloop::sampler
