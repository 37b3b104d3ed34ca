// Which samplers work here. Flags in /proc/cpuinfo do not tell: a hypervisor, a container's system
// call filter or perf_event_paranoid can each stand in the way.
#include "samplers.hpp"

#include <fmt/core.h>

#include "pgoloop/sampler/record.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::collect {
namespace {

// Taken branches in user code. Precise events come first, since only they keep the call stack in
// step with the newest branch.
Strings known_events() {
  // 0xc4 is "retired taken branch instructions" on Zen, which older perf has no name for.
  if (contains(read_head("/proc/cpuinfo", 512), "AuthenticAMD")) return {"cpu/event=0xc4/u"};
  return {"br_inst_retired.near_taken:uppp", "br_inst_retired.near_taken:upp", "branches:u"};
}

// Empty if the event gives branch stacks.
std::string try_recording(const Sampler& sampler) {
  constexpr int short_period = 10'007;
  const TemporaryDirectory scratch;
  Strings argv = perf_record_command(sampler, short_period, scratch.path() / "perf.data");
  append(argv, shell_command("i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done"));
  if (const Captured result = capture(argv); !result.exit.ok()) {
    for (const std::string& line : split(result.output, '\n')) {
      if (trim(line) != "Error:") return printable(trim(line));
    }
    return "perf " + result.exit.describe();
  }
  profile::convert_perf_data(scratch.path() / "perf.data", scratch.path() / "trace");
  profile::TraceSplitter counter(std::vector<profile::ProfiledBinary>{});
  counter.add(scratch.path() / "trace", profile::IfTruncated::KeepWholeSamples);
  return counter.survey().samples > 0 ? "" : "its samples have no branches";
}

}  // namespace

std::string kind_name(SamplerKind kind) {
  return kind == SamplerKind::Software ? "software" : "hardware";
}

Strings perf_record_command(const Sampler& sampler, int period, const fs::path& output) {
  // A signal that stops a server reaches perf too, and these would end it with its file unwritten.
  return {"/bin/sh",
          "-c",
          R"(trap '' HUP QUIT USR1 USR2 ALRM; exec "$0" "$@")",
          sampler.perf,
          "record",
          "--no-buildid-cache",
          "-e",
          sampler.event,
          "-c",
          std::to_string(period),
          "-b",
          "--call-graph",
          "fp",
          "-o",
          output,
          "--"};
}

Sampler software_sampler(const fs::path& pgoloop) {
  if (const auto reason = sampler::unavailable_reason()) {
    throw bad_input(
        "the software sampler cannot run here: " + *reason,
        "allow ptrace (in Docker: --cap-add SYS_PTRACE), or use --recipe instr, which needs no sampler");
  }
  return {SamplerKind::Software, pgoloop};
}

Sampler hardware_sampler(const fs::path& pgoloop, const std::string& event) {
  const auto perf = find_program("perf");
  std::string reason = "perf is not on PATH";
  if (perf) {
    for (const std::string& candidate : event.empty() ? known_events() : Strings{event}) {
      const Sampler sampler{SamplerKind::Hardware, pgoloop, *perf, candidate};
      const std::string complaint = try_recording(sampler);
      if (complaint.empty()) return sampler;
      reason = fmt::format("perf record -b -e {}: {}", candidate, complaint);
    }
  }
  throw bad_input("hardware branch records are not available: " + reason,
                  "they need perf and Intel LBR or AMD LbrExtV2, which most virtual machines hide; "
                  "collector = \"software\" under [sampling] needs neither");
}

Sampler choose_sampler(const SamplingSettings& settings, const fs::path& pgoloop) {
  if (settings.collector == "software") return software_sampler(pgoloop);
  try {
    return hardware_sampler(pgoloop, settings.event);
  } catch (const Error& error) {
    if (settings.collector == "hardware" || error.status() != ExitStatus::BadInput) throw;
  }
  return software_sampler(pgoloop);
}

}  // namespace pgoloop::collect
