"""Builds of one program, compared on its unseen input."""

import functools
from pathlib import Path

from measure import Ratio, cpu_seconds, instructions, interleave, paired_ratio
from programs import DATA, Program
from tool import pgoloop

ROUNDS = 60


def optimized(program: Program, *arguments: str) -> Path:
    return Path(pgoloop(program.project, "run", *arguments)["build_dir"]) / program.binary


class Contest:
    def __init__(self, program: Program, binaries: dict[str, Path]) -> None:
        self.same_output = len({program.output(binary) for binary in binaries.values()}) == 1
        self.instructions = {name: instructions(binary, program.measured, DATA) for name, binary in binaries.items()}
        runs = {name: [binary, *program.measured] for name, binary in binaries.items()}
        self.times = interleave({name: functools.partial(cpu_seconds, run, DATA) for name, run in runs.items()}, ROUNDS)

    def speed(self, of: str, over: str) -> Ratio:
        return paired_ratio(self.times[over], self.times[of])

    def millions(self, name: str) -> str:
        return f"{self.instructions[name] / 1e6:,.0f}"
