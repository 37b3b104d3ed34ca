#include "pgoloop/collect/workload.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <set>
#include <thread>

#include "pgoloop/collect/account.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::collect {
namespace {

// Children that outlive the command are still doing its work, within reason.
constexpr double command_linger_seconds = 10;
// A server may put itself in the background.
constexpr double server_linger_seconds = 1e9;

int bytes_waiting() {
  int bytes = 0;
  ::ioctl(STDIN_FILENO, FIONREAD, &bytes);
  return bytes;
}

// Notices whether a workload consumed our standard input, and rewinds a file for the next one.
class InputWatch {
 public:
  bool finish() const {
    if (offset_ >= 0)
      return ::lseek(STDIN_FILENO, 0, SEEK_CUR) != offset_ && ::lseek(STDIN_FILENO, offset_, SEEK_SET) >= 0;
    return waiting_ > 0 && bytes_waiting() != waiting_;
  }

 private:
  off_t offset_ = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
  int waiting_ = bytes_waiting();
};

// A server may go on with a request for a moment after its client has gone.
ProcessIds settled_processes(const Process& server) {
  constexpr int max_looks = 20;
  ProcessIds last = server.processes();
  for (int look = 0; look < max_looks; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    ProcessIds now = server.processes();
    if (now == last) break;
    last = std::move(now);
  }
  return last;
}

class Session {
 public:
  Session(const Workload& workload, const WorkloadPlace& place, Collector& collector)
      : workload_(workload), place_(place), collector_(collector) {
    if (account_) account_->take(work_.path());
  }

  WorkloadRun run() {
    run_uncounted("setup", workload_.setup);
    std::optional<Process> server;
    if (!workload_.server.empty()) {
      server.emplace(measured(Part::Server, workload_.server, server_linger_seconds));
      wait_until_ready(*server);
    }
    const bool warms_server = server && !workload_.warmup.empty();
    if (warms_server) collector_.before_warmup(settled_processes(*server));
    run_uncounted("warmup", workload_.warmup);
    if (warms_server) collector_.after_warmup(settled_processes(*server));
    drive(server ? &*server : nullptr);
    if (server) stop(*server);
    return result_;
  }

 private:
  ProcessSpec unmeasured(const std::string& command) const {
    ProcessSpec spec{shell_command(command), place_.directory, place_.environment, place_.log};
    spec.environment["PGOLOOP_WORK"] = work_.path();
    spec.environment["LLVM_PROFILE_FILE"] = "/dev/null";
    if (account_) account_->apply_to(spec);
    return spec;
  }

  ProcessSpec measured(Part part, const std::string& command, double linger_seconds) const {
    append_to_log(place_.log, "$ " + command);
    ProcessSpec spec = unmeasured(command);
    spec.linger_seconds = linger_seconds;
    if (part == Part::Command) spec.input = Input::Inherited;
    collector_.prepare(part, spec);
    return spec;
  }

  Error failed(const std::string& what, const std::string& advice) const {
    std::string hint = advice + place_.advice();
    if (place_.keeps_log) hint += "; the whole log is in " + display_path(place_.log);
    return failure(fmt::format("{}\n{}", what, log_excerpt(place_.log)), hint);
  }

  void run_uncounted(std::string_view key, const std::string& command) const {
    if (command.empty()) return;
    append_to_log(place_.log, "$ " + command);
    const ProcessExit exit = pgoloop::run(unmeasured(command), workload_.timeout, place_.tick);
    if (exit.ok()) return;
    throw failed(fmt::format("the {} command {}: {}", key, exit.describe(), command),
                 exit.timed_out ? "raise timeout" : "fix it");
  }

  void wait_until_ready(Process& server) const {
    const Stopwatch waited;
    for (double pause = 0.02; !workload_.ready.empty(); pause = std::min(pause * 1.5, 0.5)) {
      if (const auto exit = server.wait_for(pause, place_.tick)) {
        throw failed(fmt::format("the server {} before it was ready", exit->describe()), "check its command");
      }
      const double left = workload_.ready_timeout - waited.seconds();
      if (left <= 0) {
        throw failed(
            fmt::format("the server was not ready after {}", format_seconds(workload_.ready_timeout)),
            "check the ready command, or raise ready_timeout");
      }
      if (pgoloop::run(unmeasured(workload_.ready), left, place_.tick).ok()) return;
    }
  }

  void drive(const Process* server) {
    const InputWatch input;
    const ProcessSpec spec = measured(Part::Command, workload_.command, command_linger_seconds);
    collector_.before_command(server);
    const ProcessExit exit = pgoloop::run(spec, workload_.timeout, place_.tick);
    collector_.after_command(server, exit);
    result_.read_standard_input = input.finish();
    if (exit.ended_leftovers) {
      result_.notes.push_back(
          fmt::format("workload {} left processes running, which were ended", workload_.name));
    }
    if (exit.ok()) return;
    const std::string what =
        fmt::format("the workload {}{}: {}", exit.describe(),
                    exit.timed_out ? " after " + format_seconds(*workload_.timeout) : "", workload_.command);
    if (workload_.allow_failure) return result_.notes.push_back(what);
    throw failed(what, advice_after(exit));
  }

  std::string advice_after(const ProcessExit& exit) const {
    const bool could_not_start = exit.code == 126 || exit.code == 127;
    if (could_not_start)
      return "the programs that were built are in \"$PGOLOOP_BUILD\", now " +
             display_path(place_.environment.at("PGOLOOP_BUILD").value_or(""));
    if (exit.timed_out) return "raise timeout, or set allow_failure = true";
    if (exit.signal != 0 || exit.code > 128)
      return "if it is meant to end by a signal, set allow_failure = true, and continuous = true under "
             "[instrument]";
    return "fix it, or set allow_failure = true";
  }

  void stop(Process& server) {
    if (const auto exit = server.wait_for(0); exit && !exit->ok() && !workload_.allow_failure) {
      throw failed(fmt::format("the server {} during the workload", exit->describe()),
                   "fix it, or set allow_failure = true");
    }
    if (workload_.stop.empty()) {
      server.signal_all(workload_.stop_signal);
    } else if (const ProcessExit exit =
                   pgoloop::run(unmeasured(workload_.stop), workload_.stop_timeout, place_.tick);
               !exit.ok()) {
      throw failed("the stop command " + exit.describe(),
                   "fix it, or remove it to have the server signalled");
    }
    if (server.wait_for(workload_.stop_timeout, place_.tick)) return;
    server.end();
    result_.notes.push_back(fmt::format("the server of workload {} had not stopped after {} and was killed",
                                        workload_.name, format_seconds(workload_.stop_timeout)));
  }

  const Workload& workload_;
  const WorkloadPlace& place_;
  Collector& collector_;
  std::optional<Account> account_ = account_for(workload_.user);
  TemporaryDirectory work_{temporary_root(account_)};
  WorkloadRun result_;
};

std::vector<fs::path> expand(const fs::path& project, const std::string& pattern) {
  if (fs::exists(project / pattern)) return {project / pattern};
  std::string escaped;
  for (const char c : project.string()) escaped += std::string(c == '/' ? "" : "\\") + c;
  glob_t found = {};
  ::glob((fs::path(escaped) / pattern).c_str(), 0, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

}  // namespace

bool has_standard_input() {
  struct stat status = {};
  if (::fstat(STDIN_FILENO, &status) != 0 || S_ISCHR(status.st_mode)) return false;
  if (S_ISREG(status.st_mode)) return status.st_size > 0;
  // A pipe that is empty may yet be written to, unless its other end is closed.
  pollfd pipe = {STDIN_FILENO, POLLIN, 0};
  return ::poll(&pipe, 1, 0) == 0 || bytes_waiting() > 0;
}

WorkloadRun run_workload(const Workload& workload, const WorkloadPlace& place, Collector& collector) {
  return Session(workload, place, collector).run();
}

std::vector<fs::path> declared_inputs(const Workload& workload, const fs::path& project) {
  std::set<fs::path> files;
  const auto add = [&](const fs::path& file) {
    files.insert(relative_inside(file.lexically_normal(), project).value_or(file));
  };
  for (const std::string& pattern : workload.inputs) {
    const std::vector<fs::path> matches = expand(project, pattern);
    if (matches.empty()) {
      throw bad_input(
          fmt::format("{}: the input '{}' matches no file", workload.inputs_origin.place, pattern),
          "paths start at the project: " + project.string());
    }
    for (const fs::path& match : matches) {
      if (fs::is_regular_file(match)) add(match);
      if (!fs::is_directory(match)) continue;
      std::set<fs::path> visited = {fs::canonical(match)};
      fs::recursive_directory_iterator entry(match, fs::directory_options::follow_directory_symlink);
      for (; entry != fs::recursive_directory_iterator(); ++entry) {
        const fs::path& path = entry->path();
        if (entry->is_directory() && (path.filename() == ".git" || fs::exists(path / "store.db") ||
                                      !visited.insert(fs::canonical(path)).second)) {
          entry.disable_recursion_pending();
        }
        if (entry->is_regular_file()) add(entry->path());
      }
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace pgoloop::collect
