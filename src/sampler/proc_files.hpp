// Questions to /proc. A thread can vanish at any moment, so none of these throws.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::sampler {

fs::path proc_path(pid_t thread, std::string_view name);
Descriptor open_proc(pid_t thread, std::string_view name);
// Empty if the thread is gone.
std::string read_proc(pid_t thread, std::string_view name);
// The number after "NAME:" in a file such as `status`; 0 if there is none.
std::uint64_t proc_field(std::string_view text, std::string_view name, int base = 10);
// `set` is a line of `status`, such as "SigBlk".
bool signal_is_in(std::string_view status, std::string_view set, int signal);

// It may wait for a page, so it is only for what the thread itself has just used.
bool read_process(pid_t thread, std::uint64_t address, void* into, std::size_t size);

std::vector<pid_t> threads_of(pid_t process);
std::vector<pid_t> children_of(pid_t thread);

std::uint64_t peak_memory_of(pid_t thread);

// In hundredths of a second. Zero if the thread is gone.
struct ModeTimes {
  double user_seconds = 0;
  double kernel_seconds = 0;
};
ModeTimes mode_times_of(pid_t thread);

struct ThreadTimes {
  std::chrono::nanoseconds cpu = {};
  std::uint64_t turns = 0;  // on a processor

  bool operator==(const ThreadTimes&) const = default;
};

// Keeps a thread's files open, since they are read for every burst.
class ThreadProbe {
 public:
  explicit ThreadProbe(pid_t thread);

  // The processor that the thread runs on or waits for; nothing if it sleeps or is stopped.
  std::optional<int> running_on() const;
  // Exact for a stopped thread if `is_exact()`; otherwise in the kernel's ticks. Zero if it is gone.
  ThreadTimes times() const;
  bool is_exact() const { return static_cast<bool>(schedstat_); }

 private:
  Descriptor stat_;
  Descriptor schedstat_;
};

}  // namespace pgoloop::sampler
