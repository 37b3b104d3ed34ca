"""Builds with handwritten.sh, the script that pgoloop is measured against."""

import shutil
import subprocess
import time
from pathlib import Path

from programs import HERE, WORK, Program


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
                       stdout=log, stderr=log, check=True)
    seconds = time.monotonic() - start
    (copy / "finished").touch()
    return seconds


def binary(program: Program, mode: str) -> Path:
    if not (directory(program, mode) / "finished").exists():
        build(program, mode)
    return directory(program, mode) / "out" / program.binary
