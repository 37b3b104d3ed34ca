#include "pgoloop/collect/script.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace pgoloop::collect {
namespace {

constexpr const char* prologue = R"sh(#!/bin/sh
# sh train.sh [RESULT]: runs the training, and packs what 'pgoloop run --results' needs.
set -eu
result=${1:-pgoloop-result.tar.gz}
case $result in /*) ;; *) result=$PWD/$result ;; esac
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)
raw=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill -s KILL -- "-$server" 2>/dev/null; rm -rf "$raw"' EXIT
trap 'exit 130' INT TERM HUP
export PGOLOOP_BUILD="$here/build" LLVM_PROFILE_FILE=/dev/null
cd "$here/project"

fail() { echo "train.sh: $1" >&2; exit 1; }
# patiently TENTHS_OF_A_SECOND COMMAND...
patiently() {
  left=$1
  shift
  until "$@"; do
    [ $((left -= 1)) -gt 0 ] || return 1
    sleep 0.1
  done
}
has_stopped() { ! kill -s 0 -- "-$server" 2>/dev/null; }
)sh";

constexpr const char* epilogue = R"sh(
[ -n "$(find "$raw" -type f -size +0c)" ] || fail "the workloads left nothing: they must run the programs in \$PGOLOOP_BUILD, and let them exit"
printf '%s\n' "$identity" "$(uname -n) $(date) $$ $raw" >"$raw/manifest"
tar -czf "$result" -C "$raw" .
echo "Wrote $result" >&2
)sh";

// A simple command, so that it can follow `setsid` or `timeout`.
std::string measured(const ScriptPlan& plan, const std::string& name, const std::string& command) {
  const std::string shell = "sh -c " + shell_quote(command);
  if (!plan.counter_pattern.empty())
    return fmt::format(R"(env LLVM_PROFILE_FILE="$raw/{}-{}" {})", name, plan.counter_pattern, shell);
  return fmt::format(R"(pgoloop record -o "$raw/{}-trace.zst" {} --until-all-exit -- {})", name,
                     shell_join(plan.record_options), shell);
}

std::string steps_of(const ScriptPlan& plan, std::size_t index) {
  const Workload& workload = plan.workloads[index];
  const auto or_fail = [&](const char* what) {
    return " || fail " + shell_quote(fmt::format("workload {}: {}", workload.name, what)) + "\n";
  };
  const auto tenths = [](double seconds) { return std::llround(std::ceil(10 * seconds)); };
  std::string text = "\n";
  if (!workload.server.empty())
    text += fmt::format("setsid {} &\nserver=$!\n",
                        measured(plan, fmt::format("{}-server", index), workload.server));
  if (!workload.ready.empty())
    text += fmt::format("patiently {} sh -c {}{}", tenths(workload.ready_timeout),
                        shell_quote(workload.ready), or_fail("its server never got ready"));
  if (workload.timeout) text += fmt::format("timeout -k 2 {:.3f} ", *workload.timeout);
  text += measured(plan, fmt::format("{}-command", index), workload.command) +
          (workload.allow_failure ? " || true\n" : or_fail("it failed"));
  if (workload.server.empty()) return text;
  text += workload.stop.empty()
              ? fmt::format("kill -s {} -- \"-$server\" || true\n", ::sigabbrev_np(workload.stop_signal))
              : "sh -c " + shell_quote(workload.stop) + or_fail("its stop command failed");
  return text + fmt::format("patiently {} has_stopped || kill -s KILL -- \"-$server\"\nserver=\n",
                            tenths(workload.stop_timeout));
}

}  // namespace

std::string training_script(const ScriptPlan& plan) {
  std::string text =
      prologue + fmt::format("identity='pgoloop result 1 round {} bundle {}'\n", plan.round, plan.bundle_id);
  for (const fs::path& directory : plan.library_directories)
    text += fmt::format("export LD_LIBRARY_PATH=\"$here\"/{}\"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\"\n",
                        shell_quote(directory.string()));
  if (plan.counter_pattern.empty())
    text += "command -v pgoloop >/dev/null || fail 'taking samples needs pgoloop on PATH'\n";
  for (std::size_t index = 0; index < plan.workloads.size(); ++index) text += steps_of(plan, index);
  return text + epilogue;
}

}  // namespace pgoloop::collect
