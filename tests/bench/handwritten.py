"""Builds with handwritten.sh, the script that pgoloop is measured against."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from programs import DATA, HERE, WORK, Program

# Modes beside "plain" and "pgo": the latter with more flags.
VARIANTS = {
    "full-lto": "-flto=full",
    "devirtualized": "-fwhole-program-vtables -fvisibility=hidden",
    "vtable-profile": "-fwhole-program-vtables -mllvm -enable-vtable-value-profiling -mllvm -enable-vtable-profile-use "
                      "-Wl,-mllvm,-enable-vtable-profile-use",
}


def directory(program: Program, mode: str) -> Path:
    return WORK / "handwritten" / f"{program.name}-{mode}"


def build(program: Program, mode: str) -> float:
    """Gives the seconds that the script took."""
    copy = directory(program, mode)
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(program.project, copy, symlinks=True, ignore=shutil.ignore_patterns(".pgoloop"))
    start = time.monotonic()
    with open(copy.with_suffix(".log"), "w") as log:
        subprocess.run([HERE / "handwritten.sh", mode, program.handwritten_build, program.train_command], cwd=copy,
                       env=os.environ | {"MORE_FLAGS": VARIANTS.get(mode, "")}, stdout=log, stderr=log, check=True)
    seconds = time.monotonic() - start
    (copy / "finished").touch()
    return seconds


def install_postgresql(built: Path) -> None:
    """For postgresql-query.sh, which runs any server in it."""
    if (DATA / "pgsql" / "data").exists():
        return
    script = ('make -s -C "$1" install DESTDIR="$PWD/staged" && mv staged/usr/local/pgsql . && '
              'LD_LIBRARY_PATH=$PWD/pgsql/lib unshare -U --map-user=1 pgsql/bin/initdb -N -D pgsql/data')
    subprocess.run(["sh", "-c", script, "sh", built], cwd=DATA, stdout=subprocess.DEVNULL, check=True)


def optimized_build_seconds(program: Program) -> float:
    """The wall time of the script's last build."""
    binary(program, "pgo")
    return float(re.findall(r"optimized build: \S+ \S+ (\S+)", directory(program, "pgo").with_suffix(".log").read_text())[0])


def binary(program: Program, mode: str) -> Path:
    if not (directory(program, mode) / "finished").exists():
        build(program, mode)
    if program.name == "postgresql":
        install_postgresql(directory(program, mode) / "out")
    return directory(program, mode) / "out" / program.binary
