#include "pgoloop/support/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "keeper.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/interrupt.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop {

ProcessExit ProcessExit::from_wait_status(int status) {
  return {.code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

std::string ProcessExit::describe() const {
  if (timed_out) return "timed out";
  if (signal == 0) return fmt::format("exited with status {}", code);
  const char* name = ::sigabbrev_np(signal);
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", signal);
}

void allow_descriptors(std::uint64_t count) {
  rlimit limit = {};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::clamp<rlim_t>(count, limit.rlim_cur, limit.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

Process::Process(const ProcessSpec& spec) {
  throw_if_interrupted();
  const Descriptor log = spec.log.empty() ? Descriptor() : open_file(spec.log, O_WRONLY | O_CREAT | O_APPEND);
  const auto connect = [&](Descriptor& own_end, int type) {
    std::array<int, 2> ends = {};
    if (::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw os_error("start", spec.argv.front());
    own_end = Descriptor(ends[0]);
    return Descriptor(ends[1]);
  };
  const Descriptor keepers_end = connect(channel_, SOCK_SEQPACKET);
  const Descriptor commands_end = spec.converses ? connect(conversation_, SOCK_STREAM) : Descriptor();
  keeper_ = ::fork();
  if (keeper_ < 0) throw os_error("start", spec.argv.front());
  if (keeper_ == 0) run_keeper(spec, keepers_end.get(), log.get(), commands_end.get());
}

Process::~Process() {
  end();
}

// True once the keeper is done.
bool Process::receive_report() {
  KeeperReport report;
  if (TEMP_FAILURE_RETRY(::read(channel_.get(), &report, sizeof report)) != sizeof report) {
    report = {.wait_status = SIGKILL, .all_gone = true};
  }
  command_exit_ = ProcessExit::from_wait_status(report.wait_status);
  command_exit_->ended_leftovers = report.ended_leftovers;
  if (report.all_gone) ::waitpid(std::exchange(keeper_, -1), nullptr, 0);
  return report.all_gone;
}

std::optional<ProcessExit> Process::wait_for(std::optional<double> seconds, const Tick& tick) {
  const Stopwatch waited;
  while (keeper_ > 0) {
    pollfd source = {channel_.get(), POLLIN, 0};
    const double left = seconds ? *seconds - waited.seconds() : 1;
    const bool reported = ::poll(&source, 1, static_cast<int>(std::clamp(left * 1000, 0.0, 100.0))) > 0;
    if (reported) receive_report();
    throw_if_interrupted();
    if (reported) continue;
    if (left <= 0) return std::nullopt;
    if (tick) tick();
  }
  return command_exit_;
}

std::vector<pid_t> Process::processes() const {
  return keeper_ > 0 ? offspring_of(keeper_) : std::vector<pid_t>();
}

void Process::signal_all(int signal) {
  const auto order = static_cast<std::uint8_t>(signal);
  ::send(channel_.get(), &order, 1, MSG_NOSIGNAL);
}

ProcessExit Process::end() {
  if (keeper_ > 0) {
    signal_all(order_end_all);
    while (!receive_report()) continue;
  }
  return *command_exit_;
}

ProcessExit run(const ProcessSpec& spec, std::optional<double> timeout_seconds, const Tick& tick) {
  Process process(spec);
  if (const auto exit = process.wait_for(timeout_seconds, tick)) return *exit;
  const bool command_was_running = !process.command_exit();
  ProcessExit exit = process.end();
  exit.timed_out = command_was_running;
  return exit;
}

void become(const Strings& argv) {
  std::vector<char*> words;
  for (const std::string& word : argv) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  ::execvp(words[0], words.data());
  ::dprintf(STDERR_FILENO, "cannot run %s: %s\n", words[0], std::strerror(errno));
  ::_exit(127);
}

Captured capture(ProcessSpec spec) {
  const Descriptor output(::memfd_create("output", MFD_CLOEXEC));
  if (!output) throw os_error("start", spec.argv.front());
  spec.log = fmt::format("/proc/self/fd/{}", output.get());
  const ProcessExit exit = run(spec);
  // What it printed may be cut short, and says nothing of what it was asked.
  if (exit.signal == SIGKILL || exit.signal == SIGTERM)
    throw failure(spec.argv.front() + " " + exit.describe(),
                  "check the free memory, and run the command again");
  return {exit, read_file(spec.log)};
}

}  // namespace pgoloop
