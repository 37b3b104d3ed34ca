"""Every shipped recipe on the five programs: the audit's verdict, and what sampling gains."""

import functools
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import handwritten
import sampler_overhead
from contest import Contest, race
from measure import cpu_seconds
from programs import DATA, WORK, Program
from tool import PGOLOOP, ROOT, Document, Table, pgoloop

SAMPLED_SECONDS = 10
RACED_SECONDS = 2


def in_store(program: Program, *arguments: str) -> Document:
    return pgoloop(program.project, "--store", WORK / "stores" / program.name, *arguments)


def run_with(program: Program, *arguments: str) -> Document:
    return in_store(program, "run", *arguments)


def run(program: Program, recipe: str) -> Document:
    return run_with(program, "--recipe", recipe)


def unrecorded(program: Program, recipe: str) -> Document:
    """Without the record of inline decisions, which changes no code and takes time."""
    return run_with(program, "--recipe", recipe, "--set", "record_inlines=false")


def binary_of(program: Program, recipe: str) -> Path:
    return Path(unrecorded(program, recipe)["build_dir"]) / program.binary


def verdicts(recipes: list[str], program: Program) -> list[str]:
    audits = [unrecorded(program, recipe)["audit"] for recipe in recipes]
    return [f"{len(audit['mismatches'])} + {len(audit['without_profile'])}" for audit in audits]


def audits(programs: list[Program], chosen: list[str] | None) -> None:
    recipes = chosen or sorted(file.stem for file in (ROOT / "recipes").glob("*.toml"))
    table = Table("Audit findings: mismatches + objects without the profile", ["program", *recipes])
    # Nothing is timed here, and SQLite's one big file leaves a core free.
    with ThreadPoolExecutor(2) as pool:
        for program, row in zip(programs, pool.map(functools.partial(verdicts, recipes), programs)):
            table.row(program.name, *row)
            table.require(set(row) == {"0 + 0"}, f"{program.name}: no false alarm")


def sampled_gain(programs: list[Program]) -> None:
    table = Table("csspgo against instr: instructions in millions, and speed over plain ThinLTO",
                  ["program", "plain", "instr", "csspgo", "share of instr's gain", "csspgo / instr", "instr's speed", "csspgo's speed"])
    shares = []
    for program in programs:
        built = {recipe: binary_of(program, recipe) for recipe in ("instr", "csspgo")}
        contest = Contest(program, {"plain": handwritten.binary(program, "plain"), **built})
        plain, instr, csspgo = contest.instructions.values()
        # A share of a small gain says nothing.
        share = (plain - csspgo) / (plain - instr) if instr <= 0.95 * plain else None
        table.row(program.name, *map(contest.millions, contest.instructions), "-" if share is None else f"{share:.0%}",
                  f"{csspgo / instr:.3f}", contest.speed("instr", "plain"), contest.speed("csspgo", "plain"))
        table.require(contest.same_output, f"{program.name}: the same output from csspgo")
        table.require(csspgo <= 1.02 * instr if share is None else share >= 0.85, f"{program.name}: csspgo near instr")
        shares += [] if share is None else [share]
    table.require(not shares or statistics.mean(shares) >= 0.95, "csspgo gives 95% of instr's gain on average")


def repeated(program: Program, seconds: float) -> list[str]:
    binary = binary_of(program, "csspgo")
    repeats = str(round(seconds / cpu_seconds([binary, *program.measured], DATA)))
    loop = 'cd "$1"; n=$2; shift 2; for i in $(seq "$n"); do "$@" >/dev/null || exit; done'
    return ["sh", "-c", loop, "sh", str(DATA), repeats, str(binary), *program.measured]


def sampler_cost(programs: list[Program]) -> None:
    table = Table("The sampler", ["program", "complete at depth 128", "held with a 1% budget", "held at 100 Hz, depth 32", "time lost then"])
    for program in programs:
        found = sampler_overhead.measure(PGOLOOP, repeated(program, SAMPLED_SECONDS))
        complete, held, budgeted = (found[name] for name in ("complete_share_of_predictable", "held_share_at_100_hz_depth_32",
                                                              "held_share_with_1_percent_budget"))
        loop = repeated(program, RACED_SECONDS)
        speed = race([PGOLOOP, "record", "-o", WORK / "trace.zst", *sampler_overhead.PRODUCTION, "--", *loop], [*loop], "--budget", "90s")
        lost, low, high = (ratio - 1 for ratio in (speed["ratio"], *speed["interval"]))
        table.row(program.name, f"{complete:.1%}", f"{budgeted:.2%}", f"{held:.1%}", f"{lost:.1%} ({low:.1%} to {high:.1%})")
        table.require(complete >= 0.9 and budgeted <= 0.01, f"{program.name}: complete bursts, and a budget that holds")
        table.require(lost <= 0.015, f"{program.name}: loses at most 1.5% at 100 Hz")


def memory(program: Program) -> None:
    binary = binary_of(program, "csspgo")
    command = ["sh", "-c", 'cd "$1"; shift; exec "$@"', "sh", str(DATA), str(binary), *program.measured]
    found = sampler_overhead.measure_memory(PGOLOOP, command, binary)
    table = Table(f"A long recording of {program.name}", ["branches", "trace", "memory to record", "memory to import"])
    table.row(f"{found['branches']:,}", *(f"{found[name] / 1e6:.0f} MB" for name in ("trace_bytes", "peak_memory_bytes", "import_memory_bytes")))
    table.require(max(found["peak_memory_bytes"], found["import_memory_bytes"]) < 200e6, "a long recording in under 200 MB")
