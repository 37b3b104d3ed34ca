"""A large program with a cache server, and on a cluster."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import scale
import simulation
from programs import WORK, Program
from tool import ROOT, Table, pgoloop

SUBMITTER_CORES = 8
CLUSTER_CORES = (8, 64, 512)


@contextmanager
def served(harness: str) -> Iterator[str]:
    """Gives the first line that the harness prints."""
    with tempfile.TemporaryDirectory() as folder:
        with subprocess.Popen([sys.executable, "-B", ROOT / "tests" / "integration" / harness, folder], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            yield server.stdout.readline().strip()


def checkout(program: Program, name: str) -> Program:
    copy = replace(program, name=f"{program.name}-{name}")
    shutil.rmtree(copy.project, ignore_errors=True)
    shutil.copytree(program.project, copy.project, symlinks=True, ignore=shutil.ignore_patterns(".pgoloop"))
    return copy


def profile_of(program: Program) -> Path:
    file = WORK / f"{program.name}-shared.profdata"
    if not file.exists():
        pgoloop(program.project, "run", *scale.NO_REFERENCE)
        pgoloop(program.project, "profile", "export", "-o", file)
    return file


def second_checkout(program: Program) -> None:
    profile = profile_of(program)
    with served("nginx_harness.py") as url:
        first, second = (scale.run(checkout(program, name), "--profile", profile, "--set", f"cache.remote={url}") for name in ("first", "second"))
    table = Table("A second checkout, with nginx as the cache: CPU time", ["program", "first", "second", "share", "same code"])
    share = second.cpu_seconds / first.cpu_seconds
    table.row(program.name, f"{first.cpu_seconds:.0f} s", f"{second.cpu_seconds:.0f} s", f"{share:.1%}", "yes" if first.code == second.code else "NO")
    table.require(share <= 0.15 and first.code == second.code, "a second checkout takes at most 15%, and has the same code")


def on_cluster(program: Program) -> None:
    """The nodes are no children of ours, so the CPU time of our children is the submitter's."""
    copy = checkout(program, "cluster")
    with served("slurm_harness.py") as configuration:
        os.environ["SLURM_CONF"] = configuration
        submitter_seconds = scale.run(copy, "--set", "cluster={engine='slurm', nodes=2}").cpu_seconds
    pgoloop(copy.project, "profile", "export", "-o", WORK / f"{program.name}-shared.profdata")
    loop = simulation.read_loop(copy.project)
    share = submitter_seconds / (submitter_seconds + loop.node_seconds)
    table = Table("An instr loop with its reference, on Slurm", ["program", "on the submitter", "on nodes", "share on the submitter"])
    table.row(program.name, f"{submitter_seconds:.0f} s", f"{loop.node_seconds:.0f} s", f"{share:.0%}")

    one_by_one = submitter_seconds - loop.local_seconds + loop.training_seconds
    table = Table(f"Simulated wall time, with {SUBMITTER_CORES} cores on the submitter", ["cluster", "compiles and links", "all else", "loop"])
    for cores in (0, *CLUSTER_CORES):
        seconds = sum(build.wall_seconds(SUBMITTER_CORES, cores) for build in loop.builds)
        table.row(f"{cores} cores" if cores else "none", *(f"{each:.0f} s" for each in (seconds, one_by_one, seconds + one_by_one)))
