#!/usr/bin/env python3
"""What the look-ahead sampler costs: time that threads are held, a budget, and memory."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

GAPS = Path(__file__).resolve().parents[1] / "fixtures" / "sampler" / "gaps.c"
PRODUCTION = ["--rate=100", "--depth=32"]
BUDGETED = ["--overhead=1"]
TRAINING = ["--rate=5000", "--depth=128"]
LONG_RECORDING_BRANCHES = 50_000_000


def record(pgoloop: Path, options: list[str], command: list[str], keep_as: Path | None = None) -> tuple[dict[str, Any], bytes]:
    """The report and the program's output."""
    with tempfile.TemporaryDirectory() as directory:
        trace, report = keep_as or Path(directory, "trace.zst"), Path(directory, "report.json")
        arguments = [str(pgoloop), "record", "-o", str(trace), "--report", str(report), *options, "--", *command]
        done = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed under the sampler:\n{done.stderr.decode(errors='replace')}")
        return json.loads(report.read_text()) | {"trace_bytes": trace.stat().st_size}, done.stdout


def measure(pgoloop: Path, command: list[str]) -> dict[str, Any]:
    """Runs the command three times. It should compute for a few seconds: the first bursts cost most."""
    production, budgeted, training = (record(pgoloop, options, command)[0] for options in (PRODUCTION, BUDGETED, TRAINING))
    return {
        "held_share_at_100_hz_depth_32": production["held_share"],
        "held_share_with_1_percent_budget": budgeted["held_share"],
        "rate_with_1_percent_budget": budgeted["effective_rate"],
        "complete_share": training["complete_share"],
        "complete_share_of_predictable": training["complete_share_of_predictable"],
        "training_branches_per_second": training["branches"] / (training["cpu_seconds"] + training["held_seconds"]),
        "training_held_share": training["held_share"],
    }


def measure_from_inside(pgoloop: Path, clang: str = "clang-22", rounds: int = 5) -> dict[str, Any]:
    """Checks the sampler's own accounts against the gaps that a program sees in the clock."""
    with tempfile.TemporaryDirectory() as directory:
        command = [f"{directory}/gaps", "2"]
        subprocess.run([clang, "-O2", str(GAPS), "-o", command[0]], check=True)
        shares: dict[str, list[float]] = {}
        for _ in range(rounds):
            shares.setdefault("seen_alone", []).append(float(subprocess.check_output(command)))
            for name, options in (("at_100_hz_depth_32", PRODUCTION), ("with_1_percent_budget", BUDGETED)):
                report, output = record(pgoloop, options, command)
                shares.setdefault(f"seen_{name}", []).append(float(output))
                shares.setdefault(f"reported_{name}", []).append(report["held_share"])
    return {name: statistics.median(values) for name, values in shares.items()}


def own_peak_memory(command: list[str | Path]) -> int:
    """Leaves out children such as llvm-profgen, which getrusage would count."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for kilobytes in re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = 1024 * int(kilobytes)
            time.sleep(0.01)
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed")
    return peak


def measure_memory(pgoloop: Path, command: list[str], binary: Path) -> dict[str, Any]:
    """Repeats the command within one recording of at least 50 million branches, and imports that."""
    repeats = 1
    with tempfile.TemporaryDirectory() as directory:
        trace = Path(directory, "trace.zst")
        while True:
            loop = ["sh", "-c", f'for i in $(seq {repeats}); do "$@" >/dev/null || exit; done', "sh", *command]
            report = record(pgoloop, ["--rate=50000", "--depth=512"], loop, trace)[0]
            if report["branches"] >= LONG_RECORDING_BRANCHES:
                importing = own_peak_memory([pgoloop, "-C", directory, "profile", "import", trace, "--binary", binary])
                return report | {"import_memory_bytes": importing}
            repeats = int(1.15 * repeats * LONG_RECORDING_BRANCHES / max(report["branches"], 1000)) + 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pgoloop", type=Path, default=Path("build/pgoloop"))
    parser.add_argument("part", choices=["held", "inside"])
    parser.add_argument("command", nargs="*", help="the workload, after '--'; 'inside' has its own")
    arguments = parser.parse_args()
    if arguments.part == "inside":
        result = measure_from_inside(arguments.pgoloop)
    elif arguments.command:
        result = measure(arguments.pgoloop, arguments.command)
    else:
        parser.error(f"'{arguments.part}' needs a command after '--'")
    json.dump(result, sys.stdout, indent=2)
    print()


if __name__ == "__main__":
    main()
