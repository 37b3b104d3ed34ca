"""Counting and timing on a noisy machine."""

import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path


def cpu_seconds(command: Sequence[str | Path], directory: Path) -> float:
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return float(usage.ru_utime + usage.ru_stime)


def wall_seconds(*command: str | Path) -> float:
    start = time.monotonic()
    done = subprocess.run(command, check=False, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} exited with status {done.returncode}:\n{done.stderr}")
    return time.monotonic() - start


def interleave(contenders: dict[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Runs each once a round, in a new random order, so that drift hits all alike."""
    shuffler = random.Random(1)
    results: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name in shuffler.sample(list(contenders), len(contenders)):
            results[name].append(contenders[name]())
    return results


def instructions(binary: Path, arguments: Sequence[str], directory: Path) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        # Debian's valgrind cannot read DWARF 5.
        stripped = shutil.copy(binary, scratch)
        subprocess.run(["llvm-strip-22", stripped], check=True)
        command = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null", stripped, *arguments]
        report = subprocess.run(command, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    return int(re.findall(r"I\s+refs:\s+([\d,]+)", report.stderr)[0].replace(",", ""))
