"""What the action cache saves, and what recording decisions costs, in CPU time against the hand-written script."""

import hashlib
import json
import os
import re
import resource
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import handwritten
from programs import IS_CXX, Program
from tool import PGOLOOP, Document, Table, pgoloop

# A shorter compile is mostly the start of a process, and the machine's noise.
SECONDS_OF_A_LARGE_FILE = 2
NO_REFERENCE = ("--set", "verify=false")
# CPython has __TIME__ in a string. The linker orders strings by their hashes, so the code's addresses would change with it.
FIXED_DATE = {"SOURCE_DATE_EPOCH": "1700000000"}


@dataclass(frozen=True)
class Compile:
    output: str
    seconds: float
    reused: str


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    own_bytes: int  # the peak of pgoloop's process, without its commands
    compiles: list[Compile]
    code: str

    def parsed(self) -> set[str]:
        return {Path(command.output).name for command in self.compiles if command.reused == "none"}

    def seconds_by_file(self) -> dict[str, float]:
        return {re.sub(r".*/stages/\d+/", "", command.output): command.seconds for command in self.compiles}


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def hash_of_code(result: Document) -> str:
    digest = hashlib.sha256()
    for output in result["outputs"]:
        binary = Path(result["build_dir"], output["path"])
        digest.update(subprocess.check_output(["llvm-objcopy-22", "-O", "binary", "--wildcard", "--only-section=.text*", binary, "-"]))
    return digest.hexdigest()


def run(program: Program, *arguments: str | Path) -> Run:
    before = cpu_of_children()
    peak = 0
    with tempfile.TemporaryFile() as printed, open(program.project.with_suffix(".log"), "a") as log:
        process = subprocess.Popen([PGOLOOP, "-C", program.project, "--json", "run", *arguments], env=os.environ | FIXED_DATE,
                                   stdin=subprocess.DEVNULL, stdout=printed, stderr=log)
        while process.poll() is None:
            with suppress(OSError, IndexError):
                peak = 1024 * int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0])
            time.sleep(0.1)
        if process.returncode != 0:
            raise SystemExit(f"pgoloop failed; see {log.name}")
        printed.seek(0)
        result = json.load(printed)
    seconds = cpu_of_children() - before
    with closing(sqlite3.connect(program.project / ".pgoloop" / "store.db")) as store:
        rows = store.execute("SELECT output, seconds, reused FROM commands WHERE generation = ? AND kind = 'compile'", [result["generation"]])
        compiles = [Compile(*row) for row in rows]
    with open(program.project.with_suffix(".log"), "a") as log:
        log.write(f"run {arguments}: {seconds:.1f} CPU seconds\n")
    return Run(seconds, peak, compiles, hash_of_code(result))


def script_seconds(program: Program) -> tuple[float, float]:
    """Of the whole script, and of its optimized build."""
    before = cpu_of_children()
    handwritten.build(program, "pgo")
    log = handwritten.directory(program, "pgo").with_suffix(".log").read_text(errors="replace")
    user, system = re.findall(r"^optimized build: (\S+) (\S+) \S+$", log, re.M)[-1]
    return cpu_of_children() - before, float(user) + float(system)


@contextmanager
def edited(program: Program, suffix: str = "") -> Iterator[None]:
    assert program.edit
    name, old, new = program.edit
    file = program.project / name
    text, status = file.read_text(), file.stat()
    assert old in text
    file.write_text(text.replace(old, new + suffix, 1))
    try:
        yield
    finally:
        file.write_text(text)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def from_nothing(program: Program, *arguments: str | Path) -> Run:
    shutil.rmtree(program.project / ".pgoloop", ignore_errors=True)
    return run(program, *arguments)


def after_edit(program: Program, profile: Path, build_seconds: float, *arguments: str) -> float | None:
    """As a share of a whole optimized build."""
    if not program.edit:
        return None
    with edited(program):
        return run(program, "--profile", profile, *arguments).cpu_seconds / build_seconds


def parsed_to_retrain(program: Program) -> set[str] | None:
    if not program.edit:
        return None
    with edited(program, "!"):
        return run(program).parsed() - set(program.never_reused)


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def measure_loops(program: Program, profile: Path, table: Table) -> tuple[list[str], Run]:
    script, optimized_build = script_seconds(program)
    verified = from_nothing(program)
    pgoloop(program.project, "profile", "export", "-o", profile)
    verified_edit = after_edit(program, profile, optimized_build)
    parsed = parsed_to_retrain(program)
    loop = from_nothing(program, *NO_REFERENCE)
    pgoloop(program.project, "profile", "export", "-o", profile)
    edit = after_edit(program, profile, optimized_build, *NO_REFERENCE)

    limit, verified_limit = (0.8, 1.0) if program.name in IS_CXX else (1.1, 1.4)
    table.require(loop.cpu_seconds <= limit * script, f"{program.name}: a first loop in at most {limit}x the script's time")
    table.require(verified.cpu_seconds <= verified_limit * script, f"{program.name}: with its reference, at most {verified_limit}x")
    table.require(edit is None or edit <= 0.15, f"{program.name}: after an edit, at most 15% of an optimized build")
    table.require(parsed is None or len(parsed) == 1, f"{program.name}: with retraining, only the edited file is parsed, not {sorted(parsed or [])[:5]}")
    return [f"{script:.0f} s", f"{loop.cpu_seconds / script:.2f}", f"{verified.cpu_seconds / script:.2f}", percent(edit), percent(verified_edit),
            "" if parsed is None else str(len(parsed))], loop


def measure_recording(program: Program, profile: Path, loop: Run, table: Table) -> list[str]:
    optimized = ["--profile", str(profile), *NO_REFERENCE]
    # Without its generations, the store has only its cache to go by.
    pgoloop(program.project, "gc", "--keep", "0")
    warm = run(program, *optimized)
    cold = from_nothing(program, *optimized)
    unrecorded = from_nothing(program, *optimized, "--set", "record_inlines=false")
    uncached = from_nothing(program, *optimized, "--set", "record_inlines=false", "--set", "cache.enabled=false")

    recording = cold.cpu_seconds / unrecorded.cpu_seconds - 1
    with_record = cold.seconds_by_file()
    worst = max((with_record[file] / seconds - 1 for file, seconds in unrecorded.seconds_by_file().items()
                 if seconds >= SECONDS_OF_A_LARGE_FILE), default=None)
    memory = max(each.own_bytes for each in (loop, warm, cold))
    same_code = len({each.code for each in (loop, warm, cold, unrecorded, uncached)}) == 1
    table.require(recording <= 0.2, f"{program.name}: recording adds at most 20% to a build")
    table.require(worst is None or worst <= 0.5, f"{program.name}: recording adds at most 50% to any file")
    table.require(memory < 500e6, f"{program.name}: under 500 MB of pgoloop's own")
    table.require(same_code, f"{program.name}: the same code with a warm cache, a cold one and none")
    return [percent(recording), percent(worst), f"{memory / 1e6:.0f} MB", "yes" if same_code else "NO"]


def measure(programs: list[Program]) -> None:
    table = Table("CPU time", ["program", "script", "first loop", "with the reference", "after an edit", "with the reference",
                               "parsed to retrain", "recording adds", "to the worst file", "own memory", "same code"])
    for program in programs:
        profile = program.project.with_suffix(".profdata")
        loops, loop = measure_loops(program, profile, table)
        table.row(program.name, *loops, *measure_recording(program, profile, loop, table))
