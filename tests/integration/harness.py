"""A temporary project, and the real pgoloop run on it."""

import json
import os
import shutil
import sqlite3
import subprocess
import textwrap
import time
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PGOLOOP = Path(os.environ.get("PGOLOOP", ROOT / "build" / "pgoloop")).resolve()
TOOLS = ROOT / "build-tools"
APP = '"$PGOLOOP_BUILD/app"'

# `app N` calls work() N times. It has no branch, so its one counter is its number of calls.
SOURCES = {
    "work.h": "#define STEP 3\nint work(int x);\n",
    "work.c": '#include "work.h"\n__attribute__((noinline)) int work(int x) { return x * STEP + 1; }\n',
    "main.c": """
        #include <stdio.h>
        #include <stdlib.h>
        #include "work.h"
        int main(int argc, char** argv) {
          int sum = 0;
          for (int i = argc > 1 ? atoi(argv[1]) : 100; i > 0; --i) sum += work(i);
          printf("%d\\n", sum);
        }
        """,
}
MAKEFILE = "CFLAGS = -O2\napp: main.o work.o\n\t$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)\n"
CMAKE_START = "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
CMAKELISTS = CMAKE_START + """
add_library(work STATIC work.c)
add_executable(app main.c)
target_link_libraries(app work)
"""


class Result(dict):
    """The JSON document, with what went to standard error."""

    stderr = ""

    @property
    def complaint(self):
        return self["error"]["message"] + "\n" + self["error"]["hint"]

    @property
    def notes(self):
        return "\n".join(self["notes"])

    @property
    def ran(self):
        return [stage["name"] for stage in self["stages"] if not stage["reused"]]

    def path(self, name="app"):
        return Path(self["build_dir"]) / name


class Project:
    def __init__(self, root):
        self.root = root
        self.store = root / ".pgoloop"
        self.env = {k: v for k, v in os.environ.items() if k not in ("CC", "CXX", "CFLAGS", "LDFLAGS") and not k.startswith(("PGOLOOP_CACHE", "SLURM_"))}
        self.env["PATH"] = ":".join(p for p in self.env["PATH"].split(":") if "ccache" not in p)
        self.env["PGOLOOP_MACHINE_LOCK"] = f"{root}.lock"
        root.mkdir(parents=True)

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text).lstrip("\n"))
            if path.read_text().startswith("#!"):
                path.chmod(0o755)
        return self

    def with_make(self, files=None):
        return self.write({**SOURCES, "Makefile": MAKEFILE, **(files or {})})

    def with_cmake(self, files=None):
        return self.write({**SOURCES, "CMakeLists.txt": CMAKELISTS, **(files or {})})

    def configure(self, text):
        return self.write({"pgoloop.toml": text})

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def copy_to(self, root):
        other = Project(root)
        shutil.copytree(self.root, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".pgoloop"))
        return other

    def start(self, *args, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        store = [] if self.store == self.root / ".pgoloop" else ["--store", self.store]
        command = [str(word) for word in (PGOLOOP, *store, *args)]
        return subprocess.Popen(command, cwd=self.root, env=self.env, text=True, errors="replace", **options)

    def text(self, *args, status=0, **options):
        process = self.start(*args, **options)
        stdout, stderr = process.communicate(timeout=300)
        assert process.returncode == status, stderr
        return stdout, stderr

    def pgoloop(self, *args, **options):
        stdout, stderr = self.text("--json", *args, **options)
        result = Result(json.loads(stdout))
        result.stderr = stderr
        return result

    def run(self, *args, **options):
        return self.pgoloop("run", *args, **options)

    def train(self, command=APP, *args, **options):
        return self.run("--train", command, *args, **options)

    def shell(self, command):
        return subprocess.run(command, shell=True, cwd=self.root, env=self.env, check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    def sql(self, query, *values):
        with closing(sqlite3.connect(self.store / "store.db")) as database, database:
            return database.execute(query, values).fetchall()

    def counts(self, result, context_sensitive=False):
        """Each function's highest counter."""
        query = "SELECT function, maximum FROM profile_functions WHERE generation = ? AND context_sensitive = ?"
        return dict(self.sql(query, result["generation"], context_sensitive))

    def commands(self, result, kind, stage="optimize"):
        query = "SELECT argv FROM commands WHERE generation = ? AND stage = ? AND kind = ?"
        return [json.loads(argv) for (argv,) in self.sql(query, result["generation"], stage, kind)]

    def snapshot(self):
        files = (p for p in self.root.rglob("*") if not {".pgoloop", ".git"} & set(p.parts) and p.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def output_of(*command):
    return subprocess.run([str(word) for word in command], check=True, text=True, stdout=subprocess.PIPE).stdout


def stripped(binary):
    return subprocess.run(["llvm-objcopy-22", "--strip-all", binary, "-"], check=True, stdout=subprocess.PIPE).stdout


def code_of(binary):
    return subprocess.run(["llvm-objcopy-22", "-O", "binary", "--wildcard", "--only-section=.text*", binary, "-"], check=True, stdout=subprocess.PIPE).stdout


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def require_tool(directory):
    if not directory.exists():
        (pytest.fail if os.environ.get("PGOLOOP_SKIP_NOTHING") else pytest.skip)(f"scripts/fetch-tools could not install {directory.name}")
