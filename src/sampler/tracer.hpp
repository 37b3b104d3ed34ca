// Follows a process tree with ptrace and stops its running threads for bursts. It sets no
// breakpoints and never single-steps, so the kernel can let go of the tree at any moment.
//
// It never detaches either: that would wake every sleeping thread. It runs on a thread of its own,
// whose end releases them all.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "call_repair.hpp"
#include "look_ahead.hpp"
#include "pgoloop/sampler/record.hpp"
#include "signal_relay.hpp"
#include "time_account.hpp"
#include "trigger.hpp"

namespace pgoloop::sampler {

// False, with errno set, if the thread cannot be traced.
bool seize(pid_t thread);

class Tracer {
 public:
  // Returns false to end the recording.
  using Sink = std::function<bool(const Burst&)>;

  Tracer(const RecordOptions& options, Binaries& binaries, SignalRelay& relay, Sink sink);

  // A child that is sampled from its exec on.
  void follow_command(pid_t child);
  // A running process with its threads and descendants.
  void attach(pid_t process);
  void run();
  // Lets what is under way end, so that releasing the threads disturbs none.
  void settle();

  std::vector<ProgramTimes> times() { return account_.finish(binaries_); }
  const Pacer& pacer() const { return pacer_; }
  // Those for which no UserClock stopped the thread.
  std::uint64_t interrupted_bursts() const { return interrupted_bursts_; }
  const std::optional<int>& root_status() const { return root_status_; }

 private:
  // While settling, transfers may still finish; on leaving they return what they have done.
  enum class Phase { Starting, Sampling, Settling, Leaving };

  struct Thread {
    pid_t id = 0;
    pid_t process = 0;
    Trigger trigger;
    std::shared_ptr<AddressSpace> space;
    CallRepair repair;
    bool is_dying = false;
    std::optional<arch::ThreadRegisters> last_registers;
  };

  Thread* adopt(pid_t id);
  void attach_tree(pid_t process);
  bool is_finished() const;
  // Gives the time to look again.
  Clock::time_point tend_threads();
  // Gives the time to ask again.
  Clock::time_point warm_up_for(Thread& thread, Clock::time_point now);
  // False if there was none.
  bool handle_event();
  void on_exit(pid_t id);
  void on_stop(Thread& thread, int signal, int event);
  // Gives the burst, if it was time for one.
  const Burst* on_timer(Thread& thread, bool is_due, Clock::time_point noticed);
  void on_signal(Thread& thread, int signal);
  void on_exec(Thread& thread);

  const RecordOptions& options_;
  Binaries& binaries_;
  SignalRelay& relay_;
  Sink sink_;
  Pacer pacer_;
  LookAhead look_ahead_;
  TimeAccount account_;
  std::unordered_map<pid_t, Thread> threads_;
  std::unordered_map<pid_t, std::weak_ptr<AddressSpace>> spaces_;  // by process
  pid_t root_ = 0;
  std::optional<int> root_status_;
  Phase phase_ = Phase::Starting;
  Clock::time_point end_ = Clock::time_point::max();
  Clock::time_point spin_until_;
  Clock::time_point next_watch_;
  std::uint64_t interrupted_bursts_ = 0;
};

}  // namespace pgoloop::sampler
