#include "tracer.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>

namespace pgoloop::sampler {
namespace {

using namespace std::chrono_literals;

constexpr int system_call_stop = SIGTRAP | 0x80;
// An interrupted thread stops within microseconds; falling asleep for that would hold it longer.
constexpr auto spin_time = 100us;
// Bounds the share of a processor that goes to finding out that sleeping threads still sleep.
constexpr auto poll_time_per_thread = 50us;
constexpr auto longest_sleep = 1s;
constexpr auto settle_time = 1s;

// With a short time slice, Linux 6.12 and later lets this thread go ahead of busy ones.
void ask_for_prompt_wake_ups() {
  ::prctl(PR_SET_TIMERSLACK, 1000);
  // sched_attr, which older C libraries lack
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::uint32_t nice, priority;
    std::uint64_t slice_nanoseconds, deadline, period;
  } attributes = {};
  if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.slice_nanoseconds = 500'000;
  if (attributes.policy == SCHED_OTHER) ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

pid_t event_message(pid_t thread) {
  unsigned long message = 0;
  ::ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &message);
  return static_cast<pid_t>(message);
}

Error cannot_trace(pid_t process, ExitStatus status) {
  const bool missing = errno == ESRCH;
  return {status, os_error("trace", fmt::format("process {}", process)).what(),
          missing ? "give the id of a running process"
                  : "it must be yours and not under a debugger; check kernel.yama.ptrace_scope, and give a "
                    "container --cap-add=SYS_PTRACE"};
}

}  // namespace

bool seize(pid_t thread) {
  constexpr long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                           PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;
  return ::ptrace(PTRACE_SEIZE, thread, nullptr, options) == 0;
}

Tracer::Tracer(const RecordOptions& options, Binaries& binaries, SignalRelay& relay, Sink sink)
    : options_(options),
      binaries_(binaries),
      relay_(relay),
      sink_(std::move(sink)),
      pacer_(options.rate, options.overhead, std::random_device()()),
      look_ahead_(options.depth, std::random_device()()) {
  ask_for_prompt_wake_ups();
  look_ahead_.prepare();
  if (options.seconds) end_ = Clock::now() + ticks(Seconds(*options.seconds));
}

void Tracer::follow_command(pid_t child) {
  if (!seize(child)) throw cannot_trace(child, ExitStatus::Failed);
  root_ = child;
  adopt(child);
}

void Tracer::attach(pid_t process) {
  if (!seize(process)) throw cannot_trace(process, ExitStatus::BadInput);
  root_ = process;
  phase_ = Phase::Sampling;
  attach_tree(process);
}

void Tracer::attach_tree(pid_t process) {
  // Threads that are not traced yet may start more.
  for (bool found_more = true; found_more;) {
    found_more = false;
    for (const pid_t id : threads_of(process)) {
      if (threads_.contains(id)) continue;
      seize(id);
      found_more = adopt(id) != nullptr || found_more;
    }
  }
  for (const pid_t id : threads_of(process)) {
    for (const pid_t child : children_of(id)) attach_tree(child);
  }
}

// Nothing if the thread is gone or is not traced.
Tracer::Thread* Tracer::adopt(pid_t id) {
  if (const auto known = threads_.find(id); known != threads_.end()) return &known->second;
  const std::string status = read_proc(id, "status");
  if (static_cast<pid_t>(proc_field(status, "TracerPid")) != ::gettid()) return nullptr;
  Thread thread = {
      .id = id, .process = static_cast<pid_t>(proc_field(status, "Tgid")), .probe = ThreadProbe(id)};
  thread.space = spaces_[thread.process].lock();
  if (!thread.space) spaces_[thread.process] = thread.space = std::make_shared<AddressSpace>(binaries_);
  thread.cpu = thread.probe.cpu_time().value_or(0ns);
  thread.due = Clock::now() + ticks(pacer_.first_interval());
  return &threads_.emplace(id, std::move(thread)).first->second;
}

bool Tracer::is_finished() const {
  if (relay_.asked_to_end() || Clock::now() >= end_) return true;
  return root_status_ && (options_.until == Until::CommandExits || threads_.empty());
}

void Tracer::run() {
  while (!is_finished()) {
    const bool handled = handle_event();
    if (is_finished()) break;
    const Clock::time_point next = interrupt_due_threads();
    // One SIGCHLD may stand for many events, so there is no sleep before all are handled.
    if (Clock::now() >= spin_until_) relay_.wait(handled ? Clock::time_point() : next);
  }
}

void Tracer::settle() {
  const auto is_busy = [](const auto& entry) {
    return entry.second.interrupted_at || entry.second.repair.is_active();
  };
  for (const Phase phase : {Phase::Settling, Phase::Leaving}) {
    phase_ = phase;
    const Clock::time_point until = Clock::now() + settle_time;
    while (std::ranges::any_of(threads_, is_busy) && Clock::now() < until) {
      if (!handle_event()) relay_.wait(until);
    }
    for (const auto& [id, thread] : threads_) {
      if (phase == Phase::Settling && thread.repair.is_active())
        ::ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
    }
  }
  for (auto& [id, thread] : threads_) update_cpu(thread);
}

Clock::time_point Tracer::interrupt_due_threads() {
  const Clock::time_point now = Clock::now();
  Clock::time_point next = std::min(end_, now + longest_sleep);
  if (phase_ != Phase::Sampling) return next;
  for (auto& [id, thread] : threads_) {
    if (thread.interrupted_at) continue;
    const bool is_due = thread.due <= now && !thread.repair.is_active();
    if (const std::optional<int> processor = is_due ? thread.probe.running_on() : std::nullopt) {
      thread.interrupted_at = Clock::now();
      // Unless the thread needs this processor to reach its stop.
      if (*processor != ::sched_getcpu()) spin_until_ = *thread.interrupted_at + spin_time;
      ::ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
      continue;
    }
    if (thread.due <= now) {
      thread.due =
          now + ticks(std::max<Seconds>(pacer_.next_interval(), poll_time_per_thread * threads_.size()));
    }
    next = std::min(next, thread.due);
  }
  return next;
}

bool Tracer::handle_event() {
  // Without WNOWAIT the kernel forgets a signal in flight, and killing pgoloop now would lose it.
  siginfo_t event = {};
  if (::waitid(P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || event.si_pid == 0)
    return false;
  spin_until_ = {};
  if (event.si_code != CLD_TRAPPED) {
    on_exit(event.si_pid);
  } else if (Thread* thread = adopt(event.si_pid)) {
    on_stop(*thread, event.si_status & 0xff, event.si_status >> 8);
  } else {
    // Without /proc it cannot be sampled, but it must not stay stopped.
    ::ptrace(PTRACE_DETACH, event.si_pid, nullptr, event.si_status >> 8 == 0 ? event.si_status : 0);
  }
  return true;
}

void Tracer::on_exit(pid_t id) {
  if (const auto known = threads_.find(id); known != threads_.end()) {
    update_cpu(known->second);
    threads_.erase(known);
  }
  spaces_.erase(id);
  int status = 0;
  if (::waitpid(id, &status, __WALL | WNOHANG) != id || id != root_ || root_status_) return;
  root_status_ = status;
  relay_.command_exited();
}

void Tracer::on_stop(Thread& thread, int signal, int event) {
  const Clock::time_point noticed = Clock::now();
  const Burst* burst = nullptr;
  long delivered = 0;
  bool stays_stopped = false;
  if (signal != system_call_stop) thread.repair.conclude(thread.id);
  if (signal == system_call_stop) {
    thread.repair.on_system_call_stop(thread.id);
  } else if (event == PTRACE_EVENT_STOP) {
    stays_stopped = signal != SIGTRAP;
    if (!stays_stopped) burst = on_trap(thread);
  } else if (event == PTRACE_EVENT_EXEC) {
    on_exec(thread);
  } else if (event != 0) {
    adopt(event_message(thread.id));
  } else {
    delivered = signal;
    if (thread.process == root_) relay_.command_received(signal);
    if (const auto registers = arch::read_registers(thread.id))
      thread.repair.repair(thread.id, *registers, signal);
  }
  if (phase_ == Phase::Leaving && signal != system_call_stop) thread.repair.conclude(thread.id);

  const auto resume = thread.repair.is_active() ? PTRACE_SYSCALL : PTRACE_CONT;
  // Timed before the call, in which the thread may take this processor for a whole time slice.
  const Clock::time_point resumed = Clock::now();
  ::ptrace(stays_stopped ? PTRACE_LISTEN : resume, thread.id, nullptr, delivered);
  pacer_.count_hold(resumed - thread.interrupted_at.value_or(noticed));
  if (burst != nullptr) pacer_.count_burst();
  // Any stop uses up an interrupt.
  if (std::exchange(thread.interrupted_at, std::nullopt)) {
    const Seconds interval = pacer_.next_interval();
    thread.resumed_at = resumed;
    thread.due = resumed + ticks(interval);
    if (burst != nullptr) thread.cpu_due = thread.cpu + interval / 4;
  }
  if (burst == nullptr) return;
  if (!sink_(*burst)) end_ = resumed;
  look_ahead_.prepare();
}

const Burst* Tracer::on_trap(Thread& thread) {
  const std::optional<arch::ThreadRegisters> registers = arch::read_registers(thread.id);
  if (!registers) return nullptr;
  thread.repair.repair(thread.id, *registers, 0);
  if (!thread.interrupted_at || thread.repair.is_active() || will_restart(*registers)) return nullptr;
  // A thread that waits for a processor counts as running too, but has not moved.
  const Seconds cpu_before = thread.cpu;
  update_cpu(thread);
  if (thread.probe.is_exact()) {
    pacer_.count_lag(*thread.interrupted_at - thread.resumed_at - (thread.cpu - cpu_before));
    // In a long system call or page fault a thread goes on working after the request to stop.
    const Clock::time_point worked_until = thread.resumed_at + ticks(thread.cpu - cpu_before);
    thread.interrupted_at = std::min(Clock::now(), std::max(*thread.interrupted_at, worked_until));
    if (thread.cpu < thread.cpu_due) return nullptr;
  }
  return &look_ahead_.predict(thread.id, *registers, *thread.space);
}

void Tracer::on_exec(Thread& thread) {
  // The kernel takes no request for a thread whose id has changed until this event is collected.
  siginfo_t event = {};
  ::waitid(P_PID, thread.id, &event, WSTOPPED | WNOHANG | __WALL);
  if (phase_ == Phase::Starting) phase_ = Phase::Sampling;
  // A thread that calls exec takes over the id of the first one.
  const auto former = threads_.find(event_message(thread.id));
  if (former != threads_.end() && former->first != thread.id) {
    thread.cpu = former->second.cpu;
    thread.cpu_due = {};
    thread.probe = ThreadProbe(thread.id);
    threads_.erase(former);
  }
  *thread.space = AddressSpace(binaries_);
}

void Tracer::update_cpu(Thread& thread) {
  const Seconds now = thread.probe.cpu_time().value_or(0ns);
  if (now > thread.cpu) pacer_.count_cpu(now - std::exchange(thread.cpu, now));
}

}  // namespace pgoloop::sampler
