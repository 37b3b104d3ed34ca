"""Attaches to a busy PostgreSQL as one would in production, and builds from those samples."""

import json
import math
import random
import re
import shutil
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from contest import in_words
from servers import ORDINARY_USER, POSTGRESQL, Site, site_for
from tool import PGOLOOP, Document, Table

PAIRS = 60
SECONDS_A_SIDE = 3
MAX_SAMPLING_SECONDS = 600
FOR_SAMPLING = ("--recipe", "csspgo", "--set", "sampling={rounds=1, keep_frame_pointers=true}")


@dataclass(frozen=True)
class Deployed:
    programs: Path
    folder: Path

    def command(self, program: str, *arguments: str | Path) -> list[str | Path]:
        return ["setpriv", f"--reuid={ORDINARY_USER}", "env", f"LD_LIBRARY_PATH={self.programs.parent / 'lib'}", f"PGHOST={self.folder}",
                f"PGDATA={self.folder / 'data'}", self.programs / program, *arguments]

    def run(self, program: str, *arguments: str | Path) -> str:
        return subprocess.run(self.command(program, *arguments), cwd="/", capture_output=True, text=True, check=True).stdout

    def load(self, seconds: int) -> list[str | Path]:
        return self.command("pgbench", "-c", "2", "-T", str(seconds), "postgres")

    def recorder(self, trace: Path, *options: str) -> subprocess.Popen[str]:
        server = (self.folder / "data" / "postmaster.pid").read_text().split()[0]
        return subprocess.Popen([PGOLOOP, "--json", "record", "--pid", server, "--overhead", "1", "-o", trace, *options],
                                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)

    def throughput(self) -> float:
        printed = subprocess.run(self.load(SECONDS_A_SIDE), cwd="/", capture_output=True, text=True, check=True).stdout
        return float(re.findall(r"^tps = ([0-9.]+)", printed, re.MULTILINE)[0])


@contextmanager
def deployed(bundle: Path) -> Iterator[Deployed]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with tarfile.open(bundle) as archive:
            archive.extractall(folder / "bundle")
        shutil.chown(folder, ORDINARY_USER)
        server = Deployed(next(folder.glob("bundle/**/pgsql/bin")), folder)
        server.run("initdb", "--no-sync")
        server.run("pg_ctl", "start", "-l", folder / "log", "-o", f"-k {folder} -h '' -F")
        try:
            server.run("pgbench", "-i", "postgres")
            yield server
        finally:
            server.run("pg_ctl", "stop", "-m", "immediate")


def loss_by_pairs(server: Deployed, trace: Path) -> tuple[float, float]:
    """The mean share of throughput that is lost, and half the width of its 95% interval."""
    def sampled() -> float:
        with server.recorder(trace) as recorder:
            try:
                return server.throughput()
            finally:
                recorder.terminate()

    chance, losses = random.Random(1), []
    for _ in range(PAIRS):
        rates = {side: side() for side in chance.sample([sampled, server.throughput], 2)}
        losses.append(math.log(rates[server.throughput] / rates[sampled]))
    return statistics.mean(losses), 2 * statistics.stdev(losses) / math.sqrt(PAIRS)


def record_until_dense(server: Deployed, trace: Path) -> tuple[Document, float]:
    start = time.monotonic()
    with subprocess.Popen(server.load(MAX_SAMPLING_SECONDS + 5), cwd="/", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as load:
        report = json.loads(server.recorder(trace, "--until-dense", "--duration", f"{MAX_SAMPLING_SECONDS}s").communicate()[0])
        load.terminate()
    return report, time.monotonic() - start


def gain(site: Site, label: str) -> Document:
    figure: Document = site.pgoloop("compare", "reference", label, "--budget", "3m")["speed"]["figures"][0]
    return figure


def measure() -> None:
    with site_for(POSTGRESQL, "root") as site:
        bundle, trace = site.project.parent / "bundle.tar.gz", site.project.parent / "trace.zst"
        site.pgoloop("run", *FOR_SAMPLING, "--until", "build", "--bundle", bundle)
        with deployed(bundle) as server:
            loss, margin = loss_by_pairs(server, trace)
            report, seconds = record_until_dense(server, trace)
            table = Table("Attached to PostgreSQL with --overhead 1", ["throughput lost", "recorded for", "bursts", "complete", "density"])
            table.row(f"{loss:.1%} ± {margin:.1%}", f"{seconds:.0f} s", f"{report['bursts']:,}", f"{report['complete_share']:.0%}", report["density"])
            table.require(loss <= 0.02, "PostgreSQL loses at most 2% of its throughput")
            site.pgoloop("profile", "import", trace, "--binary", server.programs / "postgres", "--label", "production")
        site.pgoloop("run", *FOR_SAMPLING, "--profile", "production", "--label", "sampled")
        site.pgoloop("run", "--label", "counted")
        sampled, counted = gain(site, "sampled"), gain(site, "counted")
    share = (sampled["ratio"] - 1) / (counted["ratio"] - 1)
    table = Table("PostgreSQL's throughput over the reference", ["from those samples", "instr", "share of instr's gain"])
    table.row(in_words(sampled), in_words(counted), f"{share:.0%}")
    table.require(share >= 0.9, "samples from production give 90% of instr's gain")
