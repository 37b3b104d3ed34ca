#include "call_repair.hpp"

#include <sys/ptrace.h>

#include <csignal>
#include "proc_files.hpp"

namespace pgoloop::sampler {
namespace {

// The kernel's own codes. With ERESTARTNOHAND it makes the call again unless a handler runs.
constexpr std::int64_t restart_unless_handled = -514;
constexpr std::int64_t first_restart_code = -516;
constexpr std::int64_t last_restart_code = -512;

bool has_handler(pid_t thread, int signal) {
  return signal != 0 && signal_is_in(read_proc(thread, "status"), "SigCgt", signal);
}

}  // namespace

bool will_restart(const arch::ThreadRegisters& registers) {
  const std::int64_t result = arch::result_of(registers);
  return arch::system_call_of(registers) &&
         (result == -EINTR || (first_restart_code <= result && result <= last_restart_code));
}

void CallRepair::repair(pid_t thread, const arch::ThreadRegisters& registers, int signal,
                        const std::function<Clock::time_point()>& began) {
  const std::optional<arch::SystemCall> call = arch::system_call_of(registers);
  const std::int64_t result = arch::result_of(registers);
  if (wait_ && (!will_restart(registers) || has_handler(thread, signal))) wait_.reset();
  if (!call) return;
  // An interrupted close has closed.
  if (result == -EINTR && call->number != SYS_close) {
    arch::write_registers(thread, arch::with_result(registers, restart_unless_handled));
    const std::optional<TimeLimit> limit = wait_ ? std::nullopt : time_limit_of(thread, *call);
    if (limit && !has_handler(thread, signal)) wait_ = {began() + ticks(limit->length), limit->result};
    if (wait_) wait_->state = Wait::State::Restarting;
  }
  if (result > 0) rest_ = rest_of_transfer(thread, *call, result);
  const bool is_repeat = has_stalled(*call, result);
  if (rest_.empty() || has_handler(thread, signal) || (is_repeat && would_stall_again(signal))) {
    last_part_ = 0;
    return rest_.clear();
  }
  if (!is_repeat) {
    const std::optional<TimeLimit> limit = time_limit_of(thread, *call);
    stall_deadline_ = limit ? Clock::now() + ticks(limit->length) : Clock::time_point::max();
  }
  original_ = registers;
  transferred_ = result;
  // A signal may come before the part begins, and must not start the time limit again.
  last_part_ = -EINTR;
  start_next(thread);
}

// The last try at completing this very call moved nothing. One that ran out of time has ended the call, and
// the program may have made the same one again since.
bool CallRepair::has_stalled(const arch::SystemCall& call, std::int64_t result) const {
  return last_part_ < 0 && last_part_ != -EAGAIN && result == transferred_ &&
         arch::system_call_of(original_)->arguments == call.arguments;
}

// Each further try would raise the same signal again, or start the socket's time limit again.
bool CallRepair::would_stall_again(int signal) const {
  const bool raised_it =
      (signal == SIGPIPE && last_part_ == -EPIPE) || (signal == SIGXFSZ && last_part_ == -EFBIG);
  return raised_it || Clock::now() >= stall_deadline_;
}

Clock::time_point CallRepair::keep_deadline(pid_t thread, Clock::time_point now) {
  if (!wait_ || wait_->state != Wait::State::Waiting) return Clock::time_point::max();
  if (now < wait_->deadline) return wait_->deadline;
  wait_->state = Wait::State::Ending;
  ::ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  return Clock::time_point::max();
}

// The call's own arguments stay as they are, so nothing is amiss if the sampler dies meanwhile.
void CallRepair::follow_wait(pid_t thread) {
  if (wait_->state == Wait::State::Restarting) {
    wait_->state = Wait::State::Waiting;
    return;
  }
  const std::optional<arch::ThreadRegisters> registers = arch::read_registers(thread);
  if (wait_->state == Wait::State::Interrupted || !registers || arch::result_of(*registers) != -EINTR)
    return wait_.reset();
  if (Clock::now() < wait_->deadline) {
    wait_->state = Wait::State::Interrupted;
    // Another thread may take the signal first, and the call still needs a stop to be repaired at.
    ::ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
    return;
  }
  arch::write_registers(thread, arch::with_result(*registers, wait_->result));
  wait_.reset();
}

void CallRepair::start_next(pid_t thread) {
  entered_ = false;
  arch::write_registers(thread, arch::about_to_make(original_, rest_.front().call));
}

void CallRepair::on_system_call_stop(pid_t thread) {
  if (wait_) return follow_wait(thread);
  if (!is_transferring() || !std::exchange(entered_, true)) return;
  const std::optional<arch::ThreadRegisters> registers = arch::read_registers(thread);
  const std::int64_t result = registers ? arch::result_of(*registers) : 0;
  last_part_ = result;
  transferred_ += std::max<std::int64_t>(result, 0);
  // If a signal ended this part too, its stop comes next and starts over from the new total.
  if (rest_.size() == 1 || static_cast<std::uint64_t>(result) != rest_.front().bytes) return conclude(thread);
  rest_.pop_front();
  start_next(thread);
}

void CallRepair::conclude(pid_t thread) {
  if (!is_transferring()) return;
  rest_.clear();
  arch::write_registers(thread, arch::with_result(original_, transferred_));
}

}  // namespace pgoloop::sampler
