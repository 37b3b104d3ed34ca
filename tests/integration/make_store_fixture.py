"""Writes a small store in today's format: make_store_fixture.py tests/fixtures/stores/vN

Run it once for each released format. test_history.py opens them all.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import harness
from daemon_harness import Daemon
from harness import APP, Project, output_of


def upload_samples(project: Project, scratch: Path) -> None:
    built = project.train(APP + " 20000000", "--recipe", "autofdo")
    project.pgoloop("record", "-o", scratch / "trace.zst", "--", built.path(), 20000000)
    daemon = Daemon(project).start("--listen", 0)
    project.pgoloop("profile", "upload", scratch / "trace.zst", "--to", daemon.url)
    project.pgoloop("daemon", "stop")


def main(destination: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="example-") as scratch:
        project = Project(Path(scratch, "project")).with_make()
        # A store records paths, and a fixture should have none of the machine that made it.
        project.env.pop("LIBRARY_PATH", None)
        project.env["PATH"] = "/usr/bin:/bin"
        output_of("meson", "install", "--no-rebuild", "-C", harness.PGOLOOP.parent, "--destdir", scratch)
        harness.PGOLOOP = next(Path(scratch).glob("**/bin/pgoloop"))
        project.train(APP + " 1000", "--label", "release")
        project.run("--recipe", "baseline")
        project.write({"line.prof": "main:9000:1\n 2: 3000 work:3000\nwork:3000:3000\n 0: 3000\n"})
        project.run("--profile", "line.prof")
        project.train("false", status=1)
        project.pgoloop("compare", 2, 1, "--bench", APP, "--metric", "printed")
        upload_samples(project, Path(scratch))
        # Build trees are big, and nothing in the database needs more of them than their logs.
        destination.mkdir(parents=True)
        project.sql("VACUUM INTO ?", str(destination.resolve() / "store.db"))
        shutil.copytree(project.store / "objects", destination / "objects", copy_function=shutil.copyfile)
        for log in project.store.glob("stages/*/log"):
            (destination / log.parent.relative_to(project.store)).mkdir(parents=True)
            shutil.copyfile(log, destination / log.relative_to(project.store))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
