"""zstd installed as a packager would: the program and both libraries, under zstd's own tests."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from programs import PROGRAMS, WORK
from tool import Table, pgoloop

CLIENT = """#include <string.h>
#include <zstd.h>
int main(void) {
  char packed[200], text[200] = "";
  size_t size = ZSTD_compress(packed, sizeof packed, "over and over and over", 23, 3);
  return ZSTD_decompress(text, sizeof text, packed, size) != 23 || strcmp(text, "over and over and over");
}
"""


def installed() -> None:
    zstd = PROGRAMS[0]
    project = WORK / "projects" / "zstd-installed"
    if not project.exists():
        shutil.copytree(zstd.project, project, symlinks=True, ignore=shutil.ignore_patterns(".pgoloop"))
    (project / "pgoloop.toml").write_text(f"lto = 'fat'\nrecord_inlines = false\n[build]\nsource = 'build/cmake'\nargs = ['-DZSTD_LEGACY_SUPPORT=OFF']\n"
                                          f"[[train]]\ncommand = {json.dumps(zstd.train_command)}\n")
    pgoloop(project, "run")
    with tempfile.TemporaryDirectory() as scratch:
        optimized = pgoloop(project, "install", "--destdir", scratch, "--", "--prefix", "/usr")["optimized"]
        prefix, client = Path(scratch, "usr"), Path(scratch, "client")
        passes = {}
        for library in ("libzstd.so", "libzstd.a"):
            build = ["gcc", "-xc", "-", "-xnone", f"-I{prefix}/include", f"{prefix}/lib/{library}", "-pthread", f"-Wl,-rpath,{prefix}/lib", f"-o{client}"]
            subprocess.run(build, input=CLIENT, text=True, check=True)
            passes[f"a gcc client of {library}"] = subprocess.run([client], check=False).returncode == 0

        tests = shutil.copytree(project, Path(scratch, "source"), symlinks=True, ignore=shutil.ignore_patterns(".pgoloop")) / "tests"
        subprocess.run(["make", "-s", "datagen"], cwd=tests, check=True, capture_output=True)
        environment = {**os.environ, "ZSTD_BIN": f"{prefix}/bin/zstd", "DATAGEN_BIN": f"{tests}/datagen"}
        with open(WORK / "playTests.log", "w") as log:
            played = subprocess.run(["sh", "playTests.sh"], cwd=tests, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
        passes["zstd's playTests.sh"] = played.returncode == 0
    table = Table("zstd, installed with fat LTO objects", ["optimized files", *passes])
    table.row(", ".join(optimized), *("passes" if passed else "FAILS" for passed in passes.values()))
    table.require(all(passes.values()) and len(optimized) == 2, "the installed zstd works")
