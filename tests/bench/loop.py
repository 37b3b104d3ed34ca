"""The instrumented loop against a hand-written script: its result, and its cost."""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import handwritten
from contest import Contest
from measure import interleave, wall_seconds
from programs import Program
from recipes import binary_of
from tool import PGOLOOP, Table, pgoloop


def result(programs: list[Program]) -> None:
    table = Table("Instructions in millions, and speed over plain ThinLTO",
                  ["program", "plain", "script", "pgoloop", "pgoloop / script", "script's speed", "pgoloop's speed", "same output"])
    for program in programs:
        contest = Contest(program, {"plain": handwritten.binary(program, "plain"), "script": handwritten.binary(program, "pgo"),
                                    "pgoloop": binary_of(program, "instr")})
        ratio = contest.instructions["pgoloop"] / contest.instructions["script"]
        table.row(program.name, *map(contest.millions, contest.instructions), f"{ratio:.3f}", contest.speed("script", "plain"),
                  contest.speed("pgoloop", "plain"), "yes" if contest.same_output else "NO")
        table.require(contest.same_output, f"{program.name}: the same output")
        table.require(ratio <= 1.01, f"{program.name}: at most 1.01x the script's instructions")


def cost(programs: list[Program]) -> None:
    table = Table("Wall time", ["program", "rerun / script", "audit / build"])
    for program in programs:
        script = handwritten.build(program, "pgo")
        shutil.rmtree(program.project / ".pgoloop", ignore_errors=True)
        stages = {stage["name"]: stage["seconds"] for stage in pgoloop(program.project, "run")["stages"]}
        audit = stages["audit"] / stages["optimize"]
        rerun = statistics.median(wall_seconds(PGOLOOP, "-C", program.project, "run") for _ in range(5)) / script
        table.row(program.name, f"{rerun:.1%}", f"{audit:.1%}")
        table.require(rerun <= 0.05, f"{program.name}: a rerun in at most 5% of the script's time")
        table.require(audit <= 0.02, f"{program.name}: the audit adds at most 2% to a build")


def shim() -> None:
    """Clang's own start-up varies by more than the shim costs, so a program that does nothing stands in for it."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        (project / "main.c").write_text("#include <stdio.h>\nint main(void) {}\n")
        (project / "Makefile").write_text("main: main.c\n")
        tree = Path(pgoloop(project, "run", "--train", '"$PGOLOOP_BUILD/main"')["build_dir"]).parent
        settings = (tree / "shim.conf").read_text().split("\0")
        (tree / "shim.conf").write_text("\0".join("clang=/bin/true" if s.startswith("clang=") else s for s in settings
                                                   if not s.startswith(("cache=", "front="))))
        (tree / "source" / "main.o").write_bytes(bytes(100_000))
        (tree / "source" / "main.d").write_text("main.o: " + "/usr/include/header.h " * 300)
        arguments = ["-O2", "-MD", *(f"-Iinclude/{i}" for i in range(10)), *(f"-DMACRO{i}" for i in range(20)), "-c", "main.c"]

        def call(compiler: Path) -> float:
            start = time.perf_counter()
            subprocess.run([compiler, *arguments], cwd=tree / "source", check=True)
            return time.perf_counter() - start

        times = interleave({"direct": lambda: call(Path("/bin/true")), "shim": lambda: call(tree / "bin" / "clang")}, 500)
    added = 1000 * (statistics.median(times["shim"]) - statistics.median(times["direct"]))
    table = Table("The shim", ["added to a call", "over starting an empty program"])
    table.row(f"{added:.2f} ms", f"{added / 1000 / statistics.median(times['direct']):.1f}x")
    table.require(added <= 2, "the shim adds at most 2 ms")
