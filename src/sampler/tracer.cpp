#include "tracer.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <sys/resource.h>
#include <algorithm>

namespace pgoloop::sampler {
namespace {

using namespace std::chrono_literals;

constexpr int system_call_stop = SIGTRAP | 0x80;
// An interrupted thread stops within microseconds; falling asleep for that would hold it longer.
constexpr auto spin_time = 100us;
constexpr auto warm_up_time = 400us;
// Bounds the share of a processor that goes to finding out that sleeping threads still sleep.
constexpr auto poll_time_per_thread = 50us;
constexpr auto watch_period = 50ms;
constexpr auto watch_time_per_thread = 1ms;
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

// Time in which the sampler waits for a processor is no cost to the program: another of its threads runs.
Seconds own_cpu_time() {
  timespec time = {};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// "0.52 0.58 0.59 2/467 12345": the fourth field counts the threads that can run, this one included.
bool no_thread_waits() {
  cpu_set_t allowed;
  const Strings load = split(read_head("/proc/loadavg", 100), ' ');
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 && load.size() > 3 &&
         std::strtol(load[3].c_str(), nullptr, 10) <= CPU_COUNT(&allowed);
}

bool dumps_core(pid_t thread, int signal) {
  constexpr std::array fatal = {SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
                                SIGFPE,  SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS};
  if (std::ranges::count(fatal, signal) == 0) return false;
  const std::string status = read_proc(thread, "status");
  return !signal_is_in(status, "SigCgt", signal) && !signal_is_in(status, "SigIgn", signal);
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
      .id = id, .process = static_cast<pid_t>(proc_field(status, "Tgid")), .trigger = Trigger(id, pacer_)};
  thread.space = spaces_[thread.process].lock();
  if (!thread.space) spaces_[thread.process] = thread.space = std::make_shared<AddressSpace>(binaries_);
  if (phase_ == Phase::Sampling) thread.trigger.start();
  if (options_.accounts_for_time) account_.start(id);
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
    const Clock::time_point next = tend_threads();
    // One SIGCHLD may stand for many events, so there is no sleep before all are handled.
    if (Clock::now() >= spin_until_) relay_.wait(handled ? Clock::time_point() : next);
  }
}

void Tracer::settle() {
  const auto is_busy = [](const auto& entry) {
    return entry.second.trigger.is_interrupted() || entry.second.repair.is_transferring();
  };
  for (auto& [id, thread] : threads_) thread.trigger.stop();
  for (const Phase phase : {Phase::Settling, Phase::Leaving}) {
    phase_ = phase;
    const Clock::time_point until = Clock::now() + settle_time;
    while (Clock::now() < until) {
      if (handle_event()) continue;
      if (std::ranges::none_of(threads_, is_busy)) break;
      relay_.wait(until);
    }
    for (const auto& [id, thread] : threads_) {
      if (phase == Phase::Settling && thread.repair.is_transferring() && !thread.is_dying)
        ::ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
    }
  }
  for (auto& [id, thread] : threads_) thread.trigger.count_cpu();
}

Clock::time_point Tracer::tend_threads() {
  const Clock::time_point now = Clock::now();
  const bool watches = now >= next_watch_;
  if (watches)
    next_watch_ = now + ticks(std::max<Seconds>(watch_period, watch_time_per_thread * threads_.size()));
  Clock::time_point next = std::min(end_, next_watch_);
  for (auto& [id, thread] : threads_) {
    if (thread.is_dying) continue;
    if (watches) thread.trigger.watch(Clock::now());
    next = std::min(next, thread.repair.keep_deadline(id, now));
    if (thread.repair.is_active() || thread.trigger.is_interrupted()) continue;
    next = std::min(next, thread.trigger.poll(now, poll_time_per_thread * threads_.size()));
    if (thread.trigger.is_stopping_elsewhere()) spin_until_ = Clock::now() + spin_time;
    next = std::min(next, warm_up_for(thread, now));
  }
  return next;
}

// Most of a rare burst's cost is in waking an idle processor and filling its caches. Both are done ahead,
// by predicting the last burst again while the thread still runs.
Clock::time_point Tracer::warm_up_for(Thread& thread, Clock::time_point now) {
  const std::optional<Clock::time_point> tick = thread.trigger.foreseen_tick();
  if (!tick) return Clock::time_point::max();
  if (now < *tick - warm_up_time) return *tick - warm_up_time;
  thread.trigger.stop_foreseeing();
  if (now < *tick && thread.last_registers && no_thread_waits()) {
    look_ahead_.predict(thread.id, *thread.last_registers, *thread.space);
    spin_until_ = *tick + 2 * spin_time;
  }
  return Clock::time_point::max();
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
    known->second.trigger.count_cpu();
    threads_.erase(known);
  }
  spaces_.erase(id);
  int status = 0;
  rusage usage = {};
  account_.count_times(id);
  const pid_t ended = ::wait4(id, &status, __WALL | WNOHANG, &usage);
  account_.end(id, usage.ru_maxrss * 1024);
  if (ended != id || id != root_ || root_status_) return;
  root_status_ = status;
  relay_.command_exited();
}

void Tracer::on_stop(Thread& thread, int signal, int event) {
  const Clock::time_point noticed = Clock::now();
  const Seconds cpu_before = own_cpu_time();
  const bool has_ticked = event == 0 && is_tick(thread.id, signal);
  const Burst* burst = nullptr;
  long delivered = 0;
  bool stays_stopped = false;
  if (signal != system_call_stop) thread.repair.conclude(thread.id);
  if (signal == system_call_stop) {
    thread.repair.on_system_call_stop(thread.id);
  } else if (event == PTRACE_EVENT_STOP) {
    stays_stopped = signal != SIGTRAP;
    if (!stays_stopped) burst = on_timer(thread, thread.trigger.is_interrupted(), noticed);
  } else if (event == PTRACE_EVENT_EXEC) {
    on_exec(thread);
  } else if (event != 0) {
    adopt(event_message(thread.id));
  } else if (has_ticked) {
    burst = on_timer(thread, phase_ == Phase::Sampling, noticed);
  } else {
    delivered = signal;
    on_signal(thread, signal);
  }
  if (phase_ == Phase::Leaving && signal != system_call_stop) thread.repair.conclude(thread.id);

  thread.trigger.before_resume(has_ticked);
  const auto resume = thread.repair.is_active() ? PTRACE_SYSCALL : PTRACE_CONT;
  pacer_.count_hold(own_cpu_time() - cpu_before);
  ::ptrace(stays_stopped ? PTRACE_LISTEN : resume, thread.id, nullptr, delivered);
  if (burst == nullptr) return;
  pacer_.count_burst();
  if (options_.accounts_for_time) account_.count_tick(thread.id, *burst);
  if (!has_ticked) ++interrupted_bursts_;
  if (!sink_(*burst)) end_ = noticed;
  look_ahead_.prepare();
}

const Burst* Tracer::on_timer(Thread& thread, bool is_due, Clock::time_point noticed) {
  const std::optional<arch::ThreadRegisters> registers = arch::read_registers(thread.id);
  if (!registers) return nullptr;
  thread.repair.repair(thread.id, *registers, 0, Clock::now);
  if (!is_due || thread.repair.is_active() || will_restart(*registers) || !thread.trigger.take_turn(noticed))
    return nullptr;
  if (thread.trigger.foreseen_tick()) thread.last_registers = registers;
  return &look_ahead_.predict(thread.id, *registers, *thread.space);
}

void Tracer::on_signal(Thread& thread, int signal) {
  if (thread.process == root_) relay_.command_received(signal);
  if (const auto registers = arch::read_registers(thread.id))
    thread.repair.repair(thread.id, *registers, signal,
                         [&] { return thread.trigger.asleep_since(Clock::now()); });
  if (!dumps_core(thread.id, signal)) return;
  // An interrupt would cut the core short.
  for (auto& [id, other] : threads_) other.is_dying = other.is_dying || other.process == thread.process;
}

void Tracer::on_exec(Thread& thread) {
  // The kernel takes no request for a thread whose id has changed until this event is collected.
  siginfo_t event = {};
  ::waitid(P_PID, thread.id, &event, WSTOPPED | WNOHANG | __WALL);
  if (phase_ == Phase::Starting) phase_ = Phase::Sampling;
  // A thread that calls exec takes over the id of the first one.
  const auto former = threads_.find(event_message(thread.id));
  if (former != threads_.end() && former->first != thread.id) {
    thread.trigger = Trigger(thread.id, pacer_);
    thread.repair = {};
    threads_.erase(former);
  }
  thread.last_registers.reset();
  if (options_.accounts_for_time) account_.start(thread.id);
  *thread.space = AddressSpace(binaries_);
  if (phase_ == Phase::Sampling) thread.trigger.start();
}

}  // namespace pgoloop::sampler
