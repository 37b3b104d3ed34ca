// Every command runs under a keeper: a forked process that adopts the command's orphans and ends
// them all when pgoloop goes away, even by kill -9. A process group would not do: daemons leave
// it, and a command outside the terminal's group cannot read the terminal.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {

// Changes to the inherited environment; nullopt removes a variable.
using Environment = std::map<std::string, std::optional<std::string>>;

enum class Input { Nothing, Inherited };

struct ProcessSpec {
  Strings argv;
  fs::path directory;
  Environment environment;
  // Both output streams are appended to this file; if it is empty they are inherited.
  fs::path log;
  Input input = Input::Nothing;
  // How long processes that outlive the command may go on before they are ended.
  double linger_seconds = 0;
  // Unless it is empty, the command can write nowhere else. See can_confine().
  std::vector<fs::path> writable;
  // Its standard input and output are a socket, whose other end is Process::conversation().
  bool converses = false;
  // For one that must clean up after a kill of pgoloop's whole process group.
  bool has_own_group = false;
};

// A command gets this secret only if its `environment` has it.
constexpr const char* cache_token_variable = "PGOLOOP_CACHE_TOKEN";

// Raises the limit on open files to `count`, as far as the system allows.
void allow_descriptors(std::uint64_t count);

struct ProcessExit {
  int code = 0;
  int signal = 0;
  bool timed_out = false;
  // Processes that outlived the command had to be ended.
  bool ended_leftovers = false;

  static ProcessExit from_wait_status(int status);

  bool ok() const { return code == 0 && signal == 0 && !timed_out; }
  // "exited with status 2", "was killed by SIGSEGV", "timed out".
  std::string describe() const;
};

// Called about ten times a second while a command runs.
using Tick = std::function<void()>;

class Process {
 public:
  explicit Process(const ProcessSpec& spec);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Ends whatever is still running.
  ~Process();

  // Nothing if the command or its offspring still run after `seconds`. Throws on an interrupt.
  std::optional<ProcessExit> wait_for(std::optional<double> seconds, const Tick& tick = {});
  // How the command itself ended, as far as waiting has shown; its offspring may still run.
  const std::optional<ProcessExit>& command_exit() const { return command_exit_; }
  // The command, if it still runs, and all its offspring.
  std::vector<pid_t> processes() const;
  // Signals the command and all its offspring.
  void signal_all(int signal);
  // SIGTERM to all, and SIGKILL to those that stay.
  ProcessExit end();

  int conversation() const { return conversation_.get(); }
  // For poll(): readable when wait_for() has something to find out.
  int news() const { return channel_.get(); }

 private:
  bool receive_report();

  pid_t keeper_ = -1;
  Descriptor channel_;
  Descriptor conversation_;
  std::optional<ProcessExit> command_exit_;
};

ProcessExit run(const ProcessSpec& spec, std::optional<double> timeout_seconds = {}, const Tick& tick = {});

// For a forked child: exec, or exit with 127 as a shell does.
[[noreturn]] void become(const Strings& argv);

struct Captured {
  ProcessExit exit;
  std::string output;  // both streams
};
Captured capture(ProcessSpec spec);
inline Captured capture(const Strings& argv) {
  return capture(ProcessSpec{.argv = argv});
}

inline Strings shell_command(const std::string& command) {
  return {"/bin/sh", "-c", command};
}

}  // namespace pgoloop
