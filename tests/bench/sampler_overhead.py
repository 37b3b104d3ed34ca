#!/usr/bin/env python3
"""What the look-ahead sampler costs: time that threads are held, a budget, and memory."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

GAPS = Path(__file__).resolve().parents[1] / "fixtures" / "sampler" / "gaps.c"
PRODUCTION = ["--rate=100", "--depth=32"]
BUDGETED = ["--overhead=1"]
TRAINING = ["--rate=5000", "--depth=128"]
LONG_RECORDING_BRANCHES = 50_000_000


def record(pgoloop: Path, options: list[str], command: list[str]) -> tuple[dict[str, Any], bytes]:
    """The report and the program's output."""
    with tempfile.TemporaryDirectory() as directory:
        trace, report = Path(directory, "trace.zst"), Path(directory, "report.json")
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


def measure_memory(pgoloop: Path, command: list[str]) -> dict[str, Any]:
    """Repeats the command within one recording of at least 50 million branches."""
    options = ["--rate=50000", "--depth=512"]
    repeats = 1
    while True:
        loop = ["sh", "-c", f'for i in $(seq {repeats}); do "$@" >/dev/null || exit; done', "sh", *command]
        report = record(pgoloop, options, loop)[0]
        if report["branches"] >= LONG_RECORDING_BRANCHES:
            return {name: report[name] for name in ("branches", "peak_memory_bytes", "trace_bytes")}
        repeats = int(1.15 * repeats * LONG_RECORDING_BRANCHES / max(report["branches"], 1000)) + 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pgoloop", type=Path, default=Path("build/pgoloop"))
    parser.add_argument("part", choices=["held", "inside", "memory"])
    parser.add_argument("command", nargs="*", help="the workload, after '--'; 'inside' has its own")
    arguments = parser.parse_args()
    if arguments.part == "inside":
        result = measure_from_inside(arguments.pgoloop)
    elif arguments.command:
        result = (measure if arguments.part == "held" else measure_memory)(arguments.pgoloop, arguments.command)
    else:
        parser.error(f"'{arguments.part}' needs a command after '--'")
    json.dump(result, sys.stdout, indent=2)
    print()


if __name__ == "__main__":
    main()
