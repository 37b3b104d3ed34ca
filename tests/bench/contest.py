"""Builds of one program, compared on its unseen input."""

import functools
import shlex
from pathlib import Path

from measure import instructions
from programs import DATA, WORK, Program
from tool import Document, pgoloop

BUDGET = "8s"


@functools.cache
def stand_ins() -> tuple[Path, list[str]]:
    """Two generations that hold only a word, so that `compare` can time programs which pgoloop did not build."""
    project = WORK / "stand-ins"
    project.mkdir(exist_ok=True)
    (project / "main.c").write_text("int main(void) {}\n")
    (project / "Makefile").write_text("main: main.c\n\t$(CC) main.c -o main && touch $(SIDE)\n")
    return project, [str(pgoloop(project, "run", "--recipe", "baseline", "--set", f"build.args=['SIDE={side}']")["generation"]) for side in "ab"]


def race(a: list[str | Path], b: list[str | Path], *options: str) -> Document:
    project, generations = stand_ins()
    first, second = (shlex.join(map(str, command)) for command in (a, b))
    command = f'cd {shlex.quote(str(DATA))}; if [ -e "$PGOLOOP_BUILD/a" ]; then exec {first}; else exec {second}; fi >/dev/null'
    speed: Document = pgoloop(project, "compare", *generations, "--bench", command, *options)["speed"]
    return speed


def in_words(speed: Document) -> str:
    return "{:.2f}x ({:.2f} to {:.2f})".format(speed["ratio"], *speed["interval"])


def speed_of(program: Program, binary: Path, over: Path) -> tuple[Document, str]:
    speed = race(program.measured_run(over), program.measured_run(binary), "--budget", "3m", "--set", "bench.precision=0.005")
    return speed, in_words(speed)


class Contest:
    def __init__(self, program: Program, binaries: dict[str, Path]) -> None:
        self.same_output = len({program.output(binary) for binary in binaries.values()}) == 1
        self.instructions = {name: instructions(binary, program.measured, DATA) for name, binary in binaries.items()}
        self.runs: dict[str, list[str | Path]] = {name: [binary, *program.measured] for name, binary in binaries.items()}

    def speed(self, of: str, over: str) -> str:
        return in_words(race(self.runs[over], self.runs[of], "--budget", BUDGET))

    def millions(self, name: str) -> str:
        return f"{self.instructions[name] / 1e6:,.0f}"
