"""What csspgo's own stages cost, and how fast its result is beside instr's."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import handwritten
import recipes
from contest import speed_of
from programs import WORK, Program
from tool import Table

STAGES = ("profgen", "merge", "preinline")


def memory_of_profile_tools(store: Path) -> int:
    """Of pgoloop and of the LLVM tools that it runs on this store."""
    listing = subprocess.run(["ps", "-ww", "-C", "pgoloop,llvm-profgen,llvm-profdata", "-o", "rss=,args="], capture_output=True, text=True, check=False)
    return sum(1024 * int(line.split()[0]) for line in listing.stdout.splitlines() if str(store) in line)


@contextmanager
def watched_memory(store: Path) -> Iterator[list[int]]:
    readings, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            readings.append(memory_of_profile_tools(store))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield readings
    finally:
        done.set()


def measure(programs: list[Program]) -> None:
    table = Table("csspgo's profgen, merge and preinline, in both rounds",
                  ["program", "samples", "density", "time", "share of a build", "memory", "speed over instr"])
    for program in programs:
        build_seconds = handwritten.optimized_build_seconds(program)
        with watched_memory(WORK / "stores" / program.name) as memory:
            sampled = recipes.run_with(program, "--recipe", "csspgo", "--set", "record_inlines=false", "--retrain")
        seconds = sum(stage["seconds"] for stage in sampled["stages"] if stage["kind"] in STAGES)
        ours, counted = Path(sampled["build_dir"]) / program.binary, recipes.binary_of(program, "instr")
        speed, words = speed_of(program, ours, over=counted)
        [last_round] = sampled["sampling"]
        table.row(program.name, f"{last_round['samples']:,}", last_round["density"], f"{seconds:.0f} s", f"{seconds / build_seconds:.0%}",
                  f"{max(memory) / 1e9:.1f} GB", words)
        table.require(seconds <= build_seconds / 2 and max(memory) <= 4e9, f"{program.name}: half a build and 4 GB")
        table.require(speed["ratio"] >= 0.98 and program.output(ours) == program.output(counted), f"{program.name}: within 2% of instr")
        table.require(last_round["dense"], f"{program.name}: dense samples")
