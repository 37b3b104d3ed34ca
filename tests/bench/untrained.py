"""What untrained = "speed" costs in code, and gains on input that the training did not see."""

from pathlib import Path

from contest import Contest
from programs import Program
from tool import Document, Table, pgoloop


def code_bytes(result: Document) -> int:
    return sum(sum(output["sections"].values()) for output in result["outputs"])


def measure(programs: list[Program]) -> None:
    table = Table('untrained = "speed"', ["program", "code", "instructions", "speed"])
    for program in programs:
        size, speed = (pgoloop(program.project, "run", "--set", f"untrained='{choice}'") for choice in ("size", "speed"))
        contest = Contest(program, {"size": Path(size["build_dir"], program.binary), "speed": Path(speed["build_dir"], program.binary)})
        table.row(program.name, f"{code_bytes(speed) / code_bytes(size):.2f}",
                  f"{contest.instructions['speed'] / contest.instructions['size']:.3f}", contest.speed("speed", "size"))
        table.require(contest.same_output, f"{program.name}: the same output")
        table.require(not any(note.startswith("the training") for note in size["notes"]), f"{program.name}: no doubt about the training")
