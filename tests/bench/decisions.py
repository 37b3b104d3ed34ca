"""Inline decisions: exact replay on real programs, and storing millions of them."""

import functools
import os
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

import recipes
from measure import interleave, wall_seconds
from programs import Program
from tool import PGOLOOP, Table, pgoloop

PER_FILE = 100_000
REMARK = """--- !{kind}
Pass:            {phase}inline
Name:            {name}
DebugLoc:        {{ File: 'src/part{part}.cpp', Line: {line}, Column: {column} }}
Function:        {caller}
Hotness:         {hotness}
Args:
  - String:          ''''
  - Callee:          {callee}
    DebugLoc:        {{ File: 'src/part{part}.cpp', Line: 3, Column: 0 }}
  - String:          ''' inlined into '''
  - Caller:          {caller}
    DebugLoc:        {{ File: 'src/part{part}.cpp', Line: {start}, Column: 0 }}
  - String:          '(cost='
  - Cost:            '{cost}'
  - String:          ', threshold='
  - Threshold:       '337'
  - String:          ')'
{site}...
"""
SITE = """  - String:          ' at callsite '
  - String:          {caller}
  - String:          ':'
  - Line:            '{offset}'
  - String:          ':'
  - Column:          '{column}'
  - String:          ';'
"""


def text_sections(binary: Path) -> bytes:
    return subprocess.check_output(["llvm-objcopy-22", "-O", "binary", "--wildcard", "--only-section=.text*", binary, "-"])


def replay(programs: list[Program]) -> None:
    table = Table("Strict replay of a whole generation", ["program", "recipe", "applied", "not applied", "unlisted", "builds", "same code"])
    for program in programs:
        for recipe in ("instr", "csspgo"):
            first = recipes.run(program, recipe)
            again = recipes.run_with(program, "--replay", str(first["generation"]), "--replay-scope", "module")
            before, after = (text_sections(Path(each["build_dir"]) / program.binary) for each in (first, again))
            result = again["replay"]
            table.row(program.name, recipe, result["applied"], result["unmatched"] + result["overridden"], result["unlisted"],
                      result["builds"], "yes" if before == after else f"no: size {len(after) / len(before) - 1:+.2%}")


def write_remarks(directory: Path, count: int, every: int) -> list[Path]:
    """One in `every` is inlined, and there is a function for every 20 decisions."""
    chance = random.Random(1)

    def function(number: int) -> str:
        return f"_ZN7project9Component{len(f'method{number}')}method{number}ERKNS_8ArgumentEi"

    def remark(index: int) -> str:
        caller, offset, column = function(index // 20), index % 20, chance.randrange(3, 60)
        inlined = index % every == 0
        return REMARK.format(kind="Passed" if inlined else "Missed", phase="postlink-cgscc-" if inlined else "",
                             name="Inlined" if inlined else "TooCostly", part=index // 2000, start=index % 2000 - offset + 9,
                             line=index % 2000 + 9, column=column, caller=caller, callee=function(chance.randrange(count // 20)),
                             hotness=chance.randrange(10**7), cost=chance.randrange(900),
                             site=SITE.format(caller=caller, offset=offset, column=column) if inlined else "")

    files = [directory / f"{start}.yaml" for start in range(0, count, PER_FILE)]
    for file in files:
        file.write_text("".join(map(remark, range(int(file.stem), int(file.stem) + PER_FILE))))
    return files


def store(project: Path, count: int, every: int = 2) -> tuple[float, float, int]:
    """Seconds for LLVM's tool to parse the remarks, seconds for pgoloop to store them, and its peak memory."""
    project.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as remarks:
        parse = sum(wall_seconds("llvm-remarkutil-22", "count", "--parser=yaml", file) for file in write_remarks(Path(remarks), count, every))
        # The build passes them off as more modules of its link. A reference build has no such modules, so it is turned off.
        (project / "main.c").write_text("int main(void) {}\n")
        (project / "Makefile").write_text(f"main: main.c\n\t$(CC) main.c -o main\n\tbase=$$(ls ../remarks/*.thin.1.yaml); "
                                          f"for f in {remarks}/*; do ln -s $$f $${{base%1.yaml}}9$${{f##*/}}; done\n")
        command = ["/usr/bin/time", "-f", "%M", "-o", f"{remarks}.memory", str(PGOLOOP), "-C", str(project), "run", "--recipe", "baseline",
                   "--set", "verify=false"]
        done = subprocess.run(command, check=False, capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(f"pgoloop failed in {project}\n{done.stderr}")
        memory = 1024 * int(Path(f"{remarks}.memory").read_text())
        os.unlink(f"{remarks}.memory")
    result = pgoloop(project, "show")
    if result["inlines"]["decisions"] != count:
        raise SystemExit(f"stored {result['inlines']} instead of {count} decisions")
    return parse, next(stage["seconds"] for stage in result["stages"] if stage["name"] == "inlines"), memory


def scale() -> None:
    table = Table("Storing decisions", ["decisions", "storing / LLVM parsing", "time for each", "peak memory", "bytes for each", "query by callee"])
    with tempfile.TemporaryDirectory() as scratch:
        projects = {count: Path(scratch, str(count)) for count in (1_000_000, 10_000_000)}
        measured = {count: store(project, count) for count, project in projects.items()}
        queries = interleave({str(count): functools.partial(wall_seconds, PGOLOOP, "-C", project, "inlines", "--callee", "method777")
                              for count, project in projects.items()}, 30)
        for count, (parse, storing, memory) in measured.items():
            each = storing / count / (measured[1_000_000][1] / 1_000_000)
            size = (projects[count] / ".pgoloop" / "store.db").stat().st_size / count
            query = statistics.median(queries[str(count)]) / statistics.median(queries["1000000"])
            table.row(f"{count:,}", f"{storing / parse:.2f}", f"{each:.2f}x", f"{memory / 1e6:.0f} MB", f"{size:.0f}", f"{query:.2f}x")
            table.require(storing <= 1.5 * parse and size <= 150 and query <= 2, f"{count:,} decisions: time, size and query")
        table.require(measured[1_000_000][2] < 300e6, "a million decisions in under 300 MB")


def comparison() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project, page = Path(scratch, "project"), Path(scratch, "page.html")
        parsing, storing, memory = min((store(project, 1_000_000, every) for every in (2, 3)), key=lambda each: each[1])
        comparing = wall_seconds(PGOLOOP, "-C", project, "compare", "1", "2", "--html", page)
        table = Table("Comparing two generations of a million decisions", ["comparing / storing one", "page", "storing / LLVM parsing", "memory to store"])
        table.row(f"{comparing / storing:.2f}", f"{page.stat().st_size / 1e6:.1f} MB", f"{storing / parsing:.2f}", f"{memory / 1e6:.0f} MB")
        table.require(comparing < storing and page.stat().st_size < 10e6, "a comparison is quicker than storing, with a page under 10 MB")
