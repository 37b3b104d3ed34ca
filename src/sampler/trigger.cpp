#include "trigger.hpp"

#include <sched.h>
#include <sys/ptrace.h>

namespace pgoloop::sampler {
namespace {

using namespace std::chrono_literals;

// How far the CPU time of a running thread may be behind.
constexpr Seconds scheduler_tick = 10ms;
// More than it takes to wake up and stop.
constexpr Seconds cost_of_waking = 300us;
// A clock adds half a microsecond to each switch of its thread, and half of that even while it is disabled.
// That costs a busy server several percent. So a thread with shorter turns than this has one only just before
// a burst.
constexpr Seconds short_turn = 1ms;
constexpr Seconds last_stretch = 500us;

bool may_have_clock() {
  static const bool may = !user_clock_obstacle();
  return may;
}

}  // namespace

Trigger::Trigger(pid_t thread, Pacer& pacer)
    : thread_(thread),
      pacer_(&pacer),
      probe_(thread),
      last_seen_(probe_.times()),
      unchanged_since_(Clock::now()) {
  cpu_ = last_seen_.cpu;
  turns_ = last_seen_.turns;
}

void Trigger::start() {
  is_started_ = true;
  clock_.reset();
  set(pacer_->first_interval());
}

void Trigger::stop() {
  is_started_ = false;
  clock_.reset();
}

void Trigger::set(Seconds interval) {
  // The stop for a burst is itself a turn or two.
  constexpr std::uint64_t least_turns = 4;
  const std::uint64_t turns = turns_ - turns_when_set_;
  const bool switches_often = turns > least_turns && cpu_ - cpu_when_set_ < turns * short_turn;
  interval_ = interval;
  cpu_when_set_ = cpu_;
  turns_when_set_ = turns_;
  is_resting_ = may_have_clock() && switches_often && interval > 4 * last_stretch;
  if (is_resting_) clock_.reset();
  // Many a thread blocks all signals only while it starts, so one without a clock is asked again.
  if (!is_resting_ && !clock_ && may_have_clock()) clock_ = UserClock::open(thread_, blocking_);
  if (clock_) clock_->tick_after(interval);
  set_at_ = Clock::now();
  due_ = set_at_ + ticks(interval);
}

Clock::time_point Trigger::end_rest_when_due(Clock::time_point now, Seconds least_pause) {
  constexpr double least_busy_share = 0.02;
  if (now < due_) return due_;
  count_cpu();
  // Being a tenth early is as good as being late, and saves looking again.
  if (time_left() < interval_ / 10 + last_stretch) {
    is_resting_ = false;
    clock_ = UserClock::open(thread_, blocking_);
    if (clock_) clock_->tick_after(pacer_->around(last_stretch));
    return now;
  }
  const double busy_share = std::max((cpu_ - cpu_when_set_) / (now - set_at_), least_busy_share);
  return due_ = now + ticks(std::max(time_left() / busy_share, least_pause));
}

Clock::time_point Trigger::poll(Clock::time_point now, Seconds least_pause) {
  if (is_started_ && is_resting_) return end_rest_when_due(now, least_pause);
  if (!is_started_ || clock_ || is_interrupted_) return Clock::time_point::max();
  if (now < due_) return due_;
  // A thread that waits for a processor looks as if it ran, and a stop would cost it for nothing.
  const bool may_be_behind =
      interval_ > scheduler_tick && probe_.times().cpu + scheduler_tick < cpu_when_set_ + interval_;
  const std::optional<int> processor = may_be_behind ? std::nullopt : probe_.running_on();
  if (!processor)
    return due_ = now + ticks(std::max(pacer_->next_interval() / (may_be_behind ? 4 : 1), least_pause));
  processor_ = *processor;
  is_interrupted_ = true;
  ::ptrace(PTRACE_INTERRUPT, thread_, nullptr, nullptr);
  return Clock::time_point::max();
}

bool Trigger::is_stopping_elsewhere() const {
  return is_interrupted_ && processor_ != ::sched_getcpu();
}

std::optional<Clock::time_point> Trigger::foreseen_tick() const {
  // After a shorter interval the sampler's processor and caches are still warm.
  constexpr Seconds shortest = 2ms;
  if (!clock_ || !runs_steadily_ || interval_ < shortest) return std::nullopt;
  return due_;
}

void Trigger::watch(Clock::time_point now) {
  const ThreadTimes times = probe_.times();
  if (times == last_seen_) return;
  last_seen_ = times;
  unchanged_since_ = now;
  count_cpu();
  // Among many threads each has few turns, so it must not sit out an interval from a costlier time.
  if (is_started_ && !is_interrupted_ && time_left() > 1.5 * pacer_->mean_interval())
    set(pacer_->first_interval());
  if (is_resting_ && time_left() < last_stretch) due_ = now;
  const bool is_overdue = cpu_ > cpu_when_set_ + 2 * interval_ + scheduler_tick;
  if (!is_started_ || !clock_ || !is_overdue || clock_->still_fits(thread_)) return;
  blocking_ = Blocking::Lasting;
  start();
}

Clock::time_point Trigger::asleep_since(Clock::time_point now) const {
  const ThreadTimes times = probe_.times();
  const bool woke_only_now =
      times.turns == last_seen_.turns + 1 && times.cpu - last_seen_.cpu < cost_of_waking;
  return woke_only_now ? unchanged_since_ : now;
}

bool Trigger::take_turn(Clock::time_point noticed) {
  count_cpu();
  runs_steadily_ = noticed - due_ < pacer_->mean_interval() / 4;
  if (!probe_.is_exact()) return true;
  pacer_->count_lag(noticed - set_at_ - (cpu_ - cpu_when_set_));
  return clock_ || cpu_ >= cpu_when_set_ + interval_ / 4;
}

void Trigger::before_resume(bool has_ticked) {
  // Any stop uses up an interrupt.
  const bool was_interrupted = std::exchange(is_interrupted_, false);
  if (!is_started_ || !(has_ticked || was_interrupted)) return;
  set(pacer_->next_interval());
}

void Trigger::count_cpu() {
  const ThreadTimes now = probe_.times();
  turns_ = std::max(turns_, now.turns);
  if (now.cpu > cpu_) pacer_->count_cpu(now.cpu - std::exchange(cpu_, now.cpu));
}

}  // namespace pgoloop::sampler
