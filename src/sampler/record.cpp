#include "pgoloop/sampler/record.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <future>

#include "launch.hpp"
#include "pgoloop/support/process.hpp"
#include "statistics.hpp"
#include "trace_writer.hpp"
#include "tracer.hpp"

namespace pgoloop::sampler {
namespace {

int wait_for_command(pid_t command, SignalRelay& relay) {
  int status = 0;
  while (::waitpid(command, &status, WNOHANG) == 0) relay.wait(Clock::now() + std::chrono::seconds(1));
  return status;
}

}  // namespace

Recording record(const RecordOptions& options) {
  const sigset_t inherited_mask = block_signals();
  Binaries binaries;
  TraceWriter writer(options.trace, binaries);
  Statistics statistics(binaries);
  std::optional<Launch> launch;
  if (!options.command.empty()) launch.emplace(options.command, options.program_output, inherited_mask);
  ::signal(SIGCHLD, SIG_DFL);
  SignalRelay relay(launch ? launch->pid() : 0);
  // Each traced thread takes three.
  allow_descriptors(RLIM_INFINITY);

  Recording recording;
  Seconds cpu = {};
  Seconds held = {};
  std::uint64_t interrupted = 0;
  // After an error in writing, the program still runs to its end.
  std::exception_ptr write_error;
  const auto try_writing = [&write_error](const auto& write) {
    try {
      if (!write_error) write();
    } catch (const Error&) {
      write_error = std::current_exception();
    }
    return !write_error;
  };
  const auto sample = [&] {
    Tracer tracer(options, binaries, relay, [&](const Burst& burst) {
      if (!options.skip_while.empty() && ::access(options.skip_while.c_str(), F_OK) == 0) return true;
      statistics.add(burst);
      return try_writing([&] { writer.write(burst); }) && !(options.until_dense && statistics.is_dense());
    });
    if (launch) {
      tracer.follow_command(launch->pid());
      launch->release();
    } else {
      tracer.attach(options.pid);
    }
    tracer.run();
    tracer.settle();
    recording.times = tracer.times();
    cpu = tracer.pacer().cpu();
    held = tracer.pacer().held();
    interrupted = tracer.interrupted_bursts();
    if (launch) recording.wait_status = tracer.root_status();
  };
  std::async(std::launch::async, sample).get();
  try_writing([&writer] { writer.finish(); });

  if (launch && !recording.wait_status) recording.wait_status = wait_for_command(launch->pid(), relay);
  if (write_error) std::rethrow_exception(write_error);
  if (launch) launch->require_started();
  recording.report = statistics.report();
  recording.report.interrupted = interrupted;
  recording.report.clock_obstacle = user_clock_obstacle();
  recording.report.cpu_seconds = cpu.count();
  recording.report.held_seconds = held.count();
  recording.report.peak_memory_bytes = peak_memory_of(::getpid());
  return recording;
}

}  // namespace pgoloop::sampler
