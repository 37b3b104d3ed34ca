#include "pgoloop/collect/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>

namespace pgoloop::collect {
namespace {

constexpr const char* prologue = R"sh(#!/bin/sh
# sh train.sh [RESULT]: runs the training, and packs what 'pgoloop run --results' needs.
set -eu
result=${1:-pgoloop-result.tar.gz}
case $result in /*) ;; *) result=$PWD/$result ;; esac
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
raw=$(mktemp -d "$scratch/raw-XXXXXX")
server=
trap '[ -z "$server" ] || kill -s KILL -- "-$server" 2>/dev/null; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM HUP
export PGOLOOP_BUILD="$here/build" PGOLOOP_WORK LLVM_PROFILE_FILE=/dev/null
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
# begin USER: makes a new $PGOLOOP_WORK, and sets $as to what runs a command as that user, if it is not empty.
begin() {
  rm -rf "$scratch"/work-*
  PGOLOOP_WORK=$(mktemp -d "$scratch/work-XXXXXX")
  as=
  [ -n "$1" ] && [ "$1" != "$(id -un)" ] || return 0
  [ "$(id -u)" = 0 ] || fail "run it as root or as $1"
  as="setpriv --reuid=$(id -u "$1") --regid=$(id -g "$1") --init-groups --"
  chmod 711 "$scratch"
  chown "$1" "$raw" "$PGOLOOP_WORK"
  $as test -x "$PGOLOOP_BUILD" || fail "$1 cannot read $here; unpack the bundle elsewhere"
}
has_stopped() { ! kill -s 0 -- "-$server" 2>/dev/null; }
)sh";

constexpr const char* epilogue = R"sh(
[ -n "$(find "$raw" -type f -size +0c)" ] || fail "the workloads left nothing: they must run the programs in \$PGOLOOP_BUILD, and let them exit"
printf '%s\n' "$identity" "$(uname -n) $(date) $$ $raw" >"$raw/manifest"
tar -czf "$result" -C "$raw" .
echo "Wrote $result" >&2
)sh";

// These two give a simple command, so that it can follow `setsid` or `timeout`.
std::string unmeasured(const Workload& workload, const std::string& command) {
  const char* installed = workload.install ? R"(sh "$here/installed.sh" "$here/install" )" : "";
  return fmt::format("$as {}sh -c {}", installed, shell_quote(command));
}

std::string measured(const ScriptPlan& plan, const std::string& name, const std::string& shell) {
  if (!plan.counter_pattern.empty())
    return fmt::format(R"(env LLVM_PROFILE_FILE="$raw/{}-{}" {})", name, plan.counter_pattern, shell);
  // The other machine's pgoloop may be older than this option.
  const bool has_warmup =
      std::ranges::any_of(plan.workloads, [](const Workload& workload) { return !workload.warmup.empty(); });
  const char* pause = has_warmup ? R"( --skip-while "$scratch/paused")" : "";
  return fmt::format(R"(pgoloop record -o "$raw/{}-trace.zst" {} --until-all-exit -- {})", name,
                     shell_join(plan.record_options) + pause, shell);
}

std::string steps_of(const ScriptPlan& plan, std::size_t index) {
  const Workload& workload = plan.workloads[index];
  const auto or_fail = [&](const char* what) {
    return " || fail " + shell_quote(fmt::format("workload {}: {}", workload.name, what)) + "\n";
  };
  const auto tenths = [](double seconds) { return std::llround(std::ceil(10 * seconds)); };
  std::string text = fmt::format("\nbegin {}\n", shell_quote(workload.user));
  if (!workload.setup.empty()) text += unmeasured(workload, workload.setup) + or_fail("its setup failed");
  if (!workload.server.empty())
    text += fmt::format("setsid {} &\nserver=$!\n", measured(plan, fmt::format("{}-server", index),
                                                             unmeasured(workload, workload.server)));
  if (!workload.ready.empty())
    text += fmt::format("patiently {} {}{}", tenths(workload.ready_timeout),
                        unmeasured(workload, workload.ready), or_fail("its server never got ready"));
  if (!workload.warmup.empty()) {
    text += ": >\"$scratch/paused\"\n" + unmeasured(workload, workload.warmup) +
            or_fail("its warmup failed") + "rm \"$scratch/paused\"\n";
  }
  if (workload.timeout) text += fmt::format("timeout -k 2 {:.3f} ", *workload.timeout);
  text += measured(plan, fmt::format("{}-command", index), unmeasured(workload, workload.command)) +
          (workload.allow_failure ? " || true\n" : or_fail("it failed"));
  if (workload.server.empty()) return text;
  text += workload.stop.empty()
              ? fmt::format("kill -s {} -- \"-$server\" || true\n", ::sigabbrev_np(workload.stop_signal))
              : unmeasured(workload, workload.stop) + or_fail("its stop command failed");
  return text + fmt::format("patiently {} has_stopped || kill -s KILL -- \"-$server\"\nserver=\n",
                            tenths(workload.stop_timeout));
}

}  // namespace

std::string installed_script(const SearchPaths& paths) {
  std::string text =
      "# sh installed.sh FOLDER COMMAND...: runs the command on the copy that is installed there.\n"
      "export PGOLOOP_INSTALL=\"$1\"\nshift\n";
  for (const auto& [variable, folders] : paths) {
    for (const fs::path& folder : std::views::reverse(folders)) {
      text += fmt::format("export {0}=\"$PGOLOOP_INSTALL\"/{1}\"${{{0}:+:${0}}}\"\n", variable,
                          shell_quote(folder.string()));
    }
  }
  return text + "exec \"$@\"\n";
}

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
