"""The tuned binary against the hand-written script's. Training, tuning and the last measurement each have their own input."""

import json
import shutil
import statistics
import subprocess
from pathlib import Path

import handwritten
from contest import speed_of
from programs import DATA, IS_CXX, LARGE_PROGRAMS, WORK, Program
from recipes import in_store
from tool import Document, Table

BUILDS_IN_A_BUDGET = 14


def tune(program: Program, minutes: float, *options: str) -> Document:
    in_store(program, "run", "--set", "record_inlines=false", *(option for option in options if option.startswith("--set=")))
    budget = max(minutes, BUILDS_IN_A_BUDGET * handwritten.optimized_build_seconds(program) / 60)
    tuned = in_store(program, "tune", "--bench", program.tuning_command, "--budget", f"{budget}m", "--set", "record_inlines=false", *options)
    with open(WORK / f"tuned-{program.name}.jsonl", "a") as log:
        print(json.dumps(tuned["tune"]), file=log)
    return tuned


def with_runtime_steps(program: Program, minutes: float, without: Document) -> Document:
    """The search is not repeated: it gets the steps that won, and the runtime steps that the first one had to leave out."""
    left_out = [each["name"].split("+")[-1] for each in without["tune"]["candidates"] if each["outcome"] == "not allowed"]
    if not left_out:
        return without
    steps = [step for step in without["tune"]["winner"].split("+") if step != "instr"] + left_out
    return tune(program, minutes, "--allow", "runtime", *(f"--step={step}" for step in steps))


def against_script(programs: list[Program], minutes: float) -> None:
    table = Table("Tuned, against the script on unseen input",
                  ["program", "steps out of time", "compiler and BOLT", "speed", "with runtime steps", "speed", "memory over instr's"])
    ratios: list[list[float]] = [[], []]
    for program in programs:
        theirs = handwritten.binary(program, "pgo")
        compiled = tune(program, minutes)
        cells: list[str] = []
        for column, tuned in zip(ratios, (compiled, with_runtime_steps(program, minutes, compiled))):
            ours = Path(tuned["build_dir"]) / program.binary
            speed, words = speed_of(program, ours, over=theirs)
            table.require(speed["verdict"] != "slower" and program.output(ours) == program.output(theirs), f"{program.name}: the same output, and not slower")
            column.append(speed["ratio"])
            cells += [f"`{tuned['tune']['winner']}`", words]
        memory = {each["name"]: each.get("peak_memory_bytes") for each in tuned["tune"]["candidates"]}
        winner_s, instr_s = memory[tuned["tune"]["winner"]], memory["instr"]
        late = sum(each["outcome"] == "no time" for each in compiled["tune"]["candidates"])
        table.row(program.name, late, *cells, f"{winner_s / instr_s:.2f}" if winner_s and instr_s else "-")
    compiler, runtime = map(statistics.geometric_mean, ratios)
    table.row("geometric mean", "", "", f"{compiler:.3f}x", "", f"{runtime:.3f}x", "")
    table.require(compiler >= 1.04, "compiler and BOLT steps gain 4% over the script")
    table.require(runtime >= 1.10, "with runtime steps, tuning gains 10% over the script")


def steps_left_out(programs: list[Program]) -> None:
    """What `tune` does not try, each added to the script. Only C++ has virtual calls."""
    table = Table("Added to the script, on unseen input", ["program", *handwritten.VARIANTS])
    for program in programs:
        theirs = handwritten.binary(program, "pgo")
        cells: list[str] = []
        for variant in handwritten.VARIANTS:
            applies = variant == "full-lto" or program.name in IS_CXX
            cells.append(speed_of(program, handwritten.binary(program, variant), over=theirs)[1] if applies else "")
        table.row(program.name, *cells)


def cpython_s_own_build(program: Program) -> Path:
    folder = WORK / "handwritten" / "cpython-own"
    if not (folder / "finished").exists():
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(program.project, folder, symlinks=True, ignore=shutil.ignore_patterns(".pgoloop"))
        # The counts go to the working directory at the exit, and make ignores a task that fails.
        (folder / "task.py").write_text(f"import contextlib\nwith contextlib.chdir('{DATA}'):\n    exec(open('cpython.py').read())\n"
                                        "open('trained', 'w').close()\n")
        script = ('export PATH=/usr/lib/llvm-22/bin:$PATH; ./configure CC=clang LDFLAGS=-fuse-ld=lld --enable-optimizations --with-lto '
                  'PROFILE_TASK="-S -B task.py" && make -j "$(nproc)" && test -e trained && touch finished')
        with open(folder.with_suffix(".log"), "w") as log:
            subprocess.run(["bash", "-c", script], cwd=folder, stdout=log, stderr=log, check=True)
    return folder / program.binary


def against_cpython_s_own(minutes: float) -> None:
    """Both have the flags that CPython chooses."""
    program = next(each for each in LARGE_PROGRAMS if each.name == "cpython")
    theirs = cpython_s_own_build(program)
    tuned = tune(program, minutes, "--set=build.args=[]")
    ours = Path(tuned["build_dir"]) / program.binary
    speed, words = speed_of(program, ours, over=theirs)
    table = Table("CPython against its --enable-optimizations --with-lto", ["winner", "speed"])
    table.row(f"`{tuned['tune']['winner']}`", words)
    table.require(speed["ratio"] >= 1.03 and program.output(ours) == program.output(theirs), "CPython gains 3% over its own optimized build")
