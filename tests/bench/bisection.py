"""What a bisection finds, and what it costs, with planted causes."""

import json
import math
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from programs import WORK, Program
from scale import cpu_of_children
from tool import ROOT, Document, Table, pgoloop

SEEDS = ("1", "2")
OUTCOMES = ("exact", "short", "wrong")
CHANGES = 200


def planted_cases() -> None:
    script = ROOT / "tests" / "integration" / "planted_causes.py"
    rows: list[Document] = json.loads(subprocess.check_output([sys.executable, "-B", script, *SEEDS]))
    table = Table("Planted causes", ["case", *OUTCOMES, "most tries"])
    for name in dict.fromkeys(row["case"] for row in rows):
        own = [row for row in rows if row["case"] == name]
        tally = Counter(row["outcome"] for row in own)
        table.row(name, *(tally[outcome] for outcome in OUTCOMES), max(row["tries"] for row in own))
    tally = Counter(row["outcome"] for row in rows)
    table.require(tally["exact"] >= 0.9 * len(rows) and tally["wrong"] == 0, "nine in ten causes are named, and no wrong one")


def hot_inlines(program: Program, generation: int) -> list[tuple[str, str, str]]:
    """The callee, caller and chain of calls that were inlined, and that ran."""
    query = """SELECT DISTINCT callee, caller, chain FROM inline_decisions
               WHERE generation = ? AND outcome = 'inlined' AND inliner = 'cgscc' AND reason != 'always-inline' AND hotness > 0
               ORDER BY 1, 2, 3"""
    with closing(sqlite3.connect(program.project / ".pgoloop" / "store.db")) as store:
        return store.execute(query, [generation]).fetchall()


def calls_in(binary: Path) -> set[tuple[str, str]]:
    listing = subprocess.check_output(["llvm-objdump-22", "-d", "--no-show-raw-insn", "-j", ".text.hot", binary], text=True)
    calls: set[tuple[str, str]] = set()
    for body in listing.split("\n\n")[2:]:
        for caller in re.findall(r"<(.+)>:", body):
            calls.update((callee, caller) for callee in re.findall(r"callq\s+\S+ <([^>+]+)>", body))
    return calls


def plant(program: Program, good: Document) -> tuple[str, str]:
    """Makes the generation `bad`, in which many inlines are lost. Gives one of them that the code shows."""
    chance = random.Random(1)
    lost = chance.sample(hot_inlines(program, good["generation"]), CHANGES)
    replay = WORK / f"{program.name}-lost.replay"
    replay.write_text("".join(f"'{callee}' inlined into '{caller}' at callsite {chain};\n" for callee, caller, chain in lost))
    bad = pgoloop(program.project, "run", "--profile", "good", "--replay", replay, "--replay-mode", "negative", "--label", "bad")
    new_calls = calls_in(Path(bad["build_dir"], program.binary)) - calls_in(Path(good["build_dir"], program.binary))
    times_lost = Counter(callee for callee, _, _ in lost)
    shown = [(callee, caller) for callee, caller, _ in lost if (callee, caller) in new_calls and times_lost[callee] == 1]
    functions = subprocess.check_output(["llvm-nm-22", "--just-symbol-name", Path(good["build_dir"], program.binary)], text=True).split()
    for _ in shown:
        callee, caller = chance.choice(shown)
        # A caller that GOOD inlines everywhere has no code to look at, so the test would need a second lost inline.
        if caller in functions:
            return callee, caller
    raise SystemExit(f"none of the lost inlines of {program.name} shows by itself")


def full_build_seconds(program: Program) -> float:
    """The optimized build alone, from nothing and with no record."""
    before = cpu_of_children()
    pgoloop(program.project, "run", "--profile", "good", "--set", "cache=false", "--set", "verify=false", "--set", "record_inlines=false")
    return cpu_of_children() - before


def among_decisions(programs: list[Program]) -> None:
    table = Table("One lost inline among many", ["program", "changes", "tries", "limit", "a try over a full build"])
    for program in programs:
        shutil.rmtree(program.project / ".pgoloop", ignore_errors=True)
        good = pgoloop(program.project, "run", "--label", "good")
        callee, caller = plant(program, good)
        test = f"""! llvm-objdump-22 --disassemble-symbols={caller} "$PGOLOOP_BUILD/{program.binary}" | grep -q 'call.*<{callee}>'"""
        before = cpu_of_children()
        result = pgoloop(program.project, "bisect", "good", "bad", "--test", test, "--restart", "--budget", "3h", show_progress=True)
        seconds = (cpu_of_children() - before) / result["tries"]
        share = seconds / full_build_seconds(program)
        limit = math.floor(2 * math.log2(result["changes"]) + 6)
        table.row(program.name, result["changes"], result["tries"], limit, f"{share:.0%} ({seconds:.0f} s)")
        found = [culprit["callee"] for culprit in result["culprits"] if culprit["kind"] == "inline"]
        table.require(found == [subprocess.check_output(["llvm-cxxfilt-22", callee], text=True).strip()], f"{program.name}: the planted call")
        table.require(result["tries"] <= limit and share <= 0.25, f"{program.name}: few and cheap tries")
