"""Takes PostgreSQL and Redis through the configurations in examples/: train, verify, install and compare."""

import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from contest import in_words
from programs import SOURCES, WORK, download
from tool import PGOLOOP, ROOT, Document, Table

ORDINARY_USER = "nobody"
MAX_LINES = 30


@dataclass(frozen=True)
class Server:
    name: str
    package: str
    program: str
    others: tuple[str, ...]  # that run too, and must leave no count


POSTGRESQL = Server("postgresql", "postgresql-15", "postgres", ("pgbench", "zic", "initdb", "libpq.so"))
REDIS = Server("redis", "redis", "redis-server", ("redis-benchmark", "redis-cli"))


@dataclass(frozen=True)
class Site:
    project: Path
    command: list[str | Path]

    def pgoloop(self, *arguments: str | Path) -> Document:
        with open(WORK / f"servers-{self.project.name}.log", "a") as log:
            done = subprocess.run([*self.command, "-C", self.project, "--json", *arguments], stdin=subprocess.DEVNULL,
                                  stdout=subprocess.PIPE, stderr=log, check=False)
        if done.returncode != 0:
            raise SystemExit(f"pgoloop {arguments} failed; see {log.name}")
        document: Document = json.loads(done.stdout)
        return document


def unpack(server: Server, folder: Path) -> Path:
    """Debian's patches make these depend on their packaging, so each is the package's upstream half."""
    pattern = f"{server.package}_*.orig.tar.*"
    if not any(SOURCES.glob(pattern)) and not download(SOURCES, [server.package]):
        raise SystemExit(f"cannot download {server.package}")
    with tarfile.open(next(path for path in SOURCES.glob(pattern) if path.suffix != ".asc")) as archive:
        archive.extractall(folder)
    project = next(folder.iterdir()).rename(folder / server.name)
    shutil.copy(ROOT / "examples" / server.name / "pgoloop.toml", project)
    return project


@contextmanager
def site_for(server: Server, user: str) -> Iterator[Site]:
    """Its folder is closed to other users, as a home folder is."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        project = unpack(server, folder)
        if user == "root":
            yield Site(project, [PGOLOOP])
            return
        subprocess.run(["meson", "install", "-C", PGOLOOP.parent, "--no-rebuild", "--quiet", "--destdir", folder / "tool"], check=True)
        subprocess.run(["chown", "-R", user, folder], check=True)
        yield Site(project, ["runuser", "-u", user, "--", "env", f"HOME={folder}", "PATH=/usr/bin:/bin", next(folder.glob("tool/**/bin/pgoloop"))])


def try_server(server: Server, user: str, table: Table) -> None:
    with site_for(server, user) as site:
        result = site.pgoloop("run")
        installed = site.pgoloop("install", "--destdir", site.project.parent / "root")
        stray = sum(site.pgoloop("profile", "show", "--program", other)["total"] for other in server.others)
        reached = site.pgoloop("coverage", "--program", server.program)["total"]
        figures = site.pgoloop("compare", "reference", "latest", "--budget", "3m")["speed"]["figures"]
        lines = len((site.project / "pgoloop.toml").read_text().splitlines())
    label = f"{server.name} by {user}"
    table.row(server.name, user, f"{reached['functions_reached']:,} of {reached['functions']:,}", f"{reached['cold_bytes'] / reached['bytes']:.0%}",
              "; ".join(f"{figure['name']} {in_words(figure)}" for figure in figures))
    table.require(lines <= MAX_LINES, f"{label}: at most {MAX_LINES} lines")
    table.require(result["verify"]["status"] == "passed", f"{label}: it verifies")
    table.require(any(Path(file).name == server.program for file in installed["optimized"]), f"{label}: it installs")
    table.require(stray == 0, f"{label}: no count is from {', '.join(server.others)}")
    table.require(not any(note.startswith("the training") for note in result["notes"]), f"{label}: no doubt about the training")


def measure(names: list[str] | None) -> None:
    if os.geteuid() != 0:
        raise SystemExit("the section 'servers' changes users, so it must run as root")
    table = Table("Servers", ["server", "pgoloop runs as", "functions reached", "code optimized for size", "gain over the reference"])
    for server, user in ((REDIS, "root"), (POSTGRESQL, "root"), (POSTGRESQL, ORDINARY_USER)):
        if not names or server.name in names:
            try_server(server, user, table)
