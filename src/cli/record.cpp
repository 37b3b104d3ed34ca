#include "pgoloop/sampler/record.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "pgoloop/cli/commands.hpp"
#include "upload.hpp"

namespace pgoloop::cli {
namespace {

constexpr double min_rate = 0.01;
constexpr double max_rate = 100'000;
constexpr int max_depth = 1024;
// Bursts that are rare find the sampler's caches cold, so most of their cost is the same at any depth.
constexpr int depth_on_a_budget = 512;
constexpr double min_overhead = 0.01;
constexpr double max_seconds = 365 * 24 * 3600;

struct Arguments {
  std::string output;
  std::string report;
  std::string times;
  Strings command;
  std::optional<int> pid;
  double rate = sampler::RecordOptions().rate;
  std::optional<int> depth;
  std::optional<double> overhead;
  std::optional<std::string> duration;
  std::string skip_while;
  bool until_all_exit = false;
  bool until_dense = false;
  UploadFlags upload;
};

void require_range(std::string_view option, double value, double low, double high, std::string_view example) {
  if (value >= low && value <= high) return;
  throw bad_input(fmt::format("{} must be from {} to {}, not {}", option, low, high, value),
                  fmt::format("try {} {}", option, example));
}

sampler::RecordOptions options_from(const Arguments& arguments, const Globals& globals) {
  if (arguments.command.empty() != arguments.pid.has_value()) {
    throw bad_input("'record' needs either a command or --pid",
                    "for example: pgoloop record -o trace.txt -- ./app input");
  }
  if (arguments.pid && *arguments.pid <= 0) {
    throw bad_input(fmt::format("--pid {} is no process id", *arguments.pid),
                    "give the id of a running process");
  }
  require_range("--rate", arguments.rate, min_rate, max_rate, "1000");
  const int depth =
      arguments.depth.value_or(arguments.overhead ? depth_on_a_budget : sampler::RecordOptions().depth);
  require_range("--depth", depth, 2, max_depth, "128");
  sampler::RecordOptions options = {
      .trace = arguments.output,
      .command = arguments.command,
      .pid = arguments.pid.value_or(0),
      .rate = arguments.rate,
      .depth = static_cast<unsigned>(depth),
      .until_dense = arguments.until_dense,
      .accounts_for_time = !arguments.times.empty(),
      .skip_while = arguments.skip_while,
      .until = arguments.until_all_exit ? sampler::Until::AllExit : sampler::Until::CommandExits,
      .program_output = globals.json ? sampler::ProgramOutput::Stderr : sampler::ProgramOutput::Stdout};
  if (arguments.overhead) {
    require_range("--overhead", *arguments.overhead, min_overhead, 100, "1");
    options.overhead = *arguments.overhead / 100;
  }
  if (arguments.duration) {
    options.seconds = parse_seconds(*arguments.duration);
    if (!options.seconds || !(*options.seconds > 0 && *options.seconds <= max_seconds)) {
      throw bad_input(
          fmt::format("--duration '{}' is no time of up to a year", printable(*arguments.duration)),
          "write it like 30s, 500ms or 5m");
    }
  }
  return options;
}

// At exit, so that the outcome is printed first.
void die_at_exit_by(int signal) {
  static int fatal_signal = 0;
  fatal_signal = signal;
  std::atexit([] {
    // A core dump of pgoloop would replace the program's.
    ::prctl(PR_SET_DUMPABLE, 0);
    ::signal(fatal_signal, SIG_DFL);
    sigset_t one;
    ::sigemptyset(&one);
    ::sigaddset(&one, fatal_signal);
    ::sigprocmask(SIG_UNBLOCK, &one, nullptr);
    ::raise(fatal_signal);
  });
}

void upload(const Arguments& arguments, bool is_temporary, Outcome& outcome) {
  // The sampler leaves signals blocked, and retries may take minutes.
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  try {
    const Outcome sent = arguments.upload.send(arguments.output);
    outcome.document.add({{"upload", sent.document}});
    std::fputs(sent.text.c_str(), stderr);
    if (!is_temporary) return;
    fs::remove(arguments.output);
    outcome.document.add({{"trace", Document::null()}});
  } catch (const Error& error) {
    outcome.error =
        Error(error.status(), error.what(),
              fmt::format("{}; then send the samples with 'pgoloop profile upload {} --to {}'", error.hint(),
                          shell_quote(arguments.output), shell_quote(arguments.upload.url)));
  }
}

// Before the recording, so that a wrong path does not cost all of it. Closed if there is no path.
Descriptor open_early(const std::string& path) {
  if (path.empty()) return {};
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw os_error("write", path, ExitStatus::BadInput);
  return file;
}

Outcome record(Arguments& arguments, const Globals& globals) {
  const bool uploads = !arguments.upload.url.empty();
  const bool is_temporary = arguments.output.empty();
  if (is_temporary && !uploads)
    throw bad_input("'record' needs somewhere to put the samples", "add --output FILE, or --upload URL");
  if (is_temporary) arguments.output = fmt::format("pgoloop-{}-{}.trace.zst", std::time(nullptr), ::getpid());
  const sampler::RecordOptions options = options_from(arguments, globals);
  if (uploads) daemon::check_access(arguments.upload.remote());
  const Descriptor report = open_early(arguments.report);
  const Descriptor times = open_early(arguments.times);
  const sampler::Recording recording = sampler::record(options);

  Outcome outcome = {.document = describe(recording.report)};
  const int status = recording.wait_status.value_or(0);
  outcome.exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  std::optional<int> exit_status;
  if (recording.wait_status) exit_status = outcome.exit_status;
  outcome.document.add({{"trace", arguments.output}, {"depth", options.depth}, {"exit_status", exit_status}});
  if (report) write_all(report.get(), outcome.document.text(2) + "\n", arguments.report);
  if (times) write_all(times.get(), Document::of(recording.times).text() + "\n", arguments.times);
  std::fputs(summarize(recording.report).c_str(), stderr);
  if (uploads) upload(arguments, is_temporary, outcome);
  if (WIFSIGNALED(status)) die_at_exit_by(WTERMSIG(status));
  return outcome;
}

}  // namespace

void add_record(Command& root) {
  Command command = root.subcommand("record", "Sample a program's branches, with no hardware support",
                                    "pgoloop record -o trace.txt -- ./app input\n"
                                    "pgoloop record -o trace.txt.zst --pid 4242 --duration 30s --overhead 1");
  const auto arguments = std::make_shared<Arguments>();
  command.option("-o,--output", "FILE", arguments->output,
                 "The trace, for llvm-profgen; compressed if it ends in .zst");
  command.option("--pid", "PID", arguments->pid, "Sample this running process and its descendants");
  command.option("--rate", "HZ", arguments->rate, "Bursts per CPU second (default: 1000)");
  command.option("--depth", "N", arguments->depth,
                 "Branches in a burst (default: 128, or 512 with --overhead)");
  command.option("--overhead", "PERCENT", arguments->overhead,
                 "Lower the rate to hold threads for less than this");
  command.option("--duration", "TIME", arguments->duration,
                 "Stop sampling after this long; the program goes on");
  command.flag("--until-dense", arguments->until_dense,
               "Stop sampling as soon as there is enough to build from");
  command.option("--report", "FILE", arguments->report, "Write the recording's statistics as JSON");
  command.option("--times", "FILE", arguments->times, "Write where each program spent its time, as JSON");
  command.option("--skip-while", "FILE", arguments->skip_while, "Keep no samples while this file exists");
  command.flag("--until-all-exit", arguments->until_all_exit,
               "Also wait for processes that outlive the command");
  arguments->upload.declare(command, "--upload");
  command.wrapped_command(arguments->command, "The program to run, after '--'");
  command.on_run([arguments](const Globals& globals) { return record(*arguments, globals); });
}

}  // namespace pgoloop::cli
