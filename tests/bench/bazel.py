"""re2 through Bazel, against its CMake build."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import bazel_versions
import recipes
from measure import instructions
from programs import DATA, HERE, PROGRAMS, WORK
from tool import ROOT, Table, pgoloop

# CMake's Release flags, without the hardening of Bazel's toolchain.
SAME_FLAGS = [f"--copt={flag}" for flag in ("-O3", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-fomit-frame-pointer")] + ["--cxxopt=-std=gnu++17"]


def put_bazel_on_path() -> None:
    tools = WORK / "bazel-tools"
    subprocess.run([sys.executable, ROOT / "tests" / "integration" / "bazel_harness.py", tools], check=True)
    os.environ["PATH"] = f"{tools}:{os.environ['PATH']}"


def newer_versions() -> None:
    put_bazel_on_path()
    bazel_versions.load_example()


def against_cmake() -> None:
    re2 = next(program for program in PROGRAMS if program.name == "re2")
    project = WORK / "projects" / "re2-bazel"
    shutil.copytree(re2.project / "re2", project / "re2", dirs_exist_ok=True)
    shutil.copytree(HERE / "re2", project, dirs_exist_ok=True)
    (project / "pgoloop.toml").write_text(f"[build]\nsystem = 'bazel'\ntargets = ['//:search']\nargs = {json.dumps(SAME_FLAGS)}\n"
                                          f"[[train]]\ncommand = {json.dumps(re2.train_command)}\n")
    put_bazel_on_path()

    table = Table("re2 through Bazel: instructions in millions", ["recipe", "CMake", "Bazel", "Bazel / CMake", "calls that the loader inlined in postlink"])
    for recipe in ("instr", "csspgo"):
        built = pgoloop(project, "run", "--recipe", recipe)
        cmake, bazel = (instructions(binary, re2.measured, DATA) for binary in (recipes.binary_of(re2, recipe), Path(built["build_dir"]) / "search"))
        with closing(sqlite3.connect(project / ".pgoloop" / "store.db")) as database:
            [(loaded,)] = database.execute("SELECT count(*) FROM inline_decisions WHERE generation = ? AND phase = 'postlink' "
                                           "AND inliner = 'loader' AND outcome = 'inlined'", [built["generation"]])
        table.row(recipe, f"{cmake / 1e6:.0f}", f"{bazel / 1e6:.0f}", f"{bazel / cmake:.3f}", loaded)
        table.require(abs(bazel / cmake - 1) <= 0.03 and built["inlines"]["complete"], f"{recipe} through Bazel is within 3% of CMake, with a whole record")
        table.require(recipe == "instr" or loaded > 0, "Bazel's postlink applies the samples")
