"""Seeded faults in every command that writes, and the fuzz targets."""

import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import WORK
from service import example_in
from tool import ROOT, Document, Table, pgoloop

FAULTS = 1000
SEEDS = ("1", "2")
ENDINGS = ("right result", "failed, then worked", "damage named", "broken")
FUZZ_SECONDS = 120
SANITIZED = ROOT / "build-sanitized"


def injected(seed: str) -> Document:
    script = ROOT / "tests" / "integration" / "store_faults.py"
    result: Document = json.loads(subprocess.check_output(["unshare", "-rm", sys.executable, script, str(FAULTS // len(SEEDS)), seed]))
    return result


def store_faults() -> None:
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(injected, SEEDS))
    tally: Counter[tuple[str, str]] = Counter()
    for result in results:
        tally.update({(kind, ending): times for kind, ending, times in result["tally"]})
    commands = {name for result in results for name in result["commands"]}
    table = Table(f"{tally.total():,} faults in {len(commands)} commands", ["fault", *ENDINGS])
    for kind in sorted({kind for kind, _ in tally}):
        table.row(kind.replace("_", " "), *(tally[kind, ending] for ending in ENDINGS))
    table.require(not any(result["broken"] for result in results), "no fault breaks a promise")


def small_tar() -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name in ("./manifest.json", "./" + "long" * 30):
            entry = tarfile.TarInfo(name)
            entry.size = 2
            archive.addfile(entry, io.BytesIO(b"{}"))
    return packed.getvalue()[:4096]


def real_inputs(scratch: str) -> dict[str, list[bytes]]:
    """For each target, what pgoloop and clang write for the example."""
    project = example_in(scratch)
    built = pgoloop(project, "run", "--recipe", "autofdo")
    pgoloop(project, "record", "-o", "trace", "--depth", "4", "--", Path(built["build_dir"], "calc"), "scripts/primes.calc")
    pgoloop(project, "inlines", "--export", "replay")
    pgoloop(project, "export", "-o", "archive")
    (project / "remarks.c").write_text("int far(int); static int near(int x) { return far(x); }\n"
                                       "static int mid(int x) { return near(x) + 1; } int top(int x) { return mid(x) * mid(2); }\n")
    subprocess.run(["clang-22", "-O2", "-g", "-c", "remarks.c", "-foptimization-record-file=remarks", "-foptimization-record-passes=inline"],
                   cwd=project, check=True)
    with tarfile.open(project / "archive") as archive:
        archive.extractall(project / "unpacked")
    manifest = (project / "unpacked" / "manifest.json").read_bytes()
    decisions = (project / "unpacked" / json.loads(manifest)["decisions"]).read_bytes().splitlines()[:20]
    trace = b"".join((project / "trace").read_bytes().splitlines(keepends=True)[:40])
    return {
        "traces": [trace, subprocess.check_output(["zstd", "-c"], input=trace)],
        "replay_files": (project / "replay").read_bytes().splitlines(keepends=True)[:40],
        "remarks": [(project / "remarks").read_bytes()],
        "command_lines": [b"-O2 -I../inc -MD -MF a.d -Wp,-MT,a.o -x c++ -c /project/a.cc -o a.o -flto -mllvm -x=1 -Xclang -include-pch",
                          b"a.c 'b c.o' -shared -fuse-ld=gold -Wl,-soname,x -Xlinker -r -lm -o app", b"a.o: a\\ b.c \\\n c$$.h\n"],
        "archives": [small_tar(), manifest, *decisions],
    }


def fuzz_one(name: str, seeds: list[bytes]) -> subprocess.CompletedProcess[str]:
    corpus = WORK / "fuzz" / name
    shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    command: list[str | Path] = [SANITIZED / "tests" / "fuzz" / name, corpus, f"-max_total_time={FUZZ_SECONDS}", "-timeout=10", "-seed=1"]
    return subprocess.run(command, cwd=corpus.parent, capture_output=True, text=True, errors="replace", check=False)


def fuzz() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        inputs = real_inputs(scratch)
    subprocess.run(["ninja", "-C", SANITIZED, *(f"tests/fuzz/{name}" for name in inputs)], check=True, stdout=sys.stderr)
    table = Table(f"Fuzzing for {FUZZ_SECONDS} seconds each", ["parser", "inputs tried", "edges covered", "findings"])
    with ThreadPoolExecutor(2) as pool:
        for name, done in zip(inputs, pool.map(fuzz_one, inputs, inputs.values())):
            tried, edges = (re.findall(r"^#(\d+).* cov: (\d+)", done.stderr, re.MULTILINE) or [(0, 0)])[-1]
            table.row(name.replace("_", " "), f"{int(tried):,}", f"{int(edges):,}", int(done.returncode != 0))
            table.require(done.returncode == 0, f"{name}: no finding\n{done.stderr[-5000:]}")
