"""Attaches to a busy PostgreSQL as one would in production, and builds from those samples."""

import json
import math
import re
import shutil
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import interleave
from servers import ORDINARY_USER, POSTGRESQL, site_for
from tool import PGOLOOP, Document, Table

# The first second of a recording costs more than the others, since the sampler has yet to decode any code.
SECONDS_WHILE_SAMPLED = 5
PAIRS = 48
ROUNDS = 90
SECONDS_A_SIDE = 1
SECONDS_TO_ATTACH = 0.1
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
        return self.command("pgbench", "--no-vacuum", "-c", "2", "-T", str(seconds), "postgres")

    def recorder(self, trace: Path, *options: str) -> subprocess.Popen[str]:
        server = (self.folder / "data" / "postmaster.pid").read_text().split()[0]
        return subprocess.Popen([PGOLOOP, "--json", "record", "--pid", server, "--overhead", "1", "-o", trace, *options],
                                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)

    def throughput(self, seconds: int = SECONDS_A_SIDE) -> float:
        printed = subprocess.run(self.load(seconds), cwd="/", capture_output=True, text=True, check=True).stdout
        return float(re.findall(r"^tps = ([0-9.]+)", printed, re.MULTILINE)[0])


@contextmanager
def deployed(bundle: Path, build: Path | None = None) -> Iterator[Deployed]:
    """With the server of `build` in place of the bundle's own."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with tarfile.open(bundle) as archive:
            archive.extractall(folder / "bundle")
        shutil.chown(folder, ORDINARY_USER)
        server = Deployed(next(folder.glob("bundle/**/pgsql/bin")), folder)
        if build:
            shutil.copyfile(build / "src/backend/postgres", server.programs / "postgres")
        server.run("initdb", "--no-sync")
        server.run("pg_ctl", "start", "-l", folder / "log", "-o", f"-k {folder} -h '' -F")
        try:
            server.run("pgbench", "-i", "postgres")
            yield server
        finally:
            server.run("pg_ctl", "stop", "-m", "immediate")


def log_ratio(these: list[float], those: list[float]) -> tuple[float, float]:
    """The mean over the pairs, and half the width of its 95% interval."""
    ratios = [math.log(this / that) for this, that in zip(these, those)]
    return statistics.mean(ratios), 2 * statistics.stdev(ratios) / math.sqrt(len(ratios))


def loss_by_pairs(server: Deployed, trace: Path) -> tuple[float, float]:
    def sampled() -> float:
        with server.recorder(trace) as recorder:
            try:
                time.sleep(SECONDS_TO_ATTACH)
                return server.throughput(SECONDS_WHILE_SAMPLED)
            finally:
                recorder.terminate()

    def alone() -> float:
        time.sleep(SECONDS_TO_ATTACH)
        return server.throughput(SECONDS_WHILE_SAMPLED)

    rates = interleave({"alone": alone, "sampled": sampled}, PAIRS)
    return log_ratio(rates["alone"], rates["sampled"])


def record_until_dense(server: Deployed, trace: Path) -> tuple[Document, float]:
    start = time.monotonic()
    with subprocess.Popen(server.load(MAX_SAMPLING_SECONDS + 5), cwd="/", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as load:
        report = json.loads(server.recorder(trace, "--until-dense", "--duration", f"{MAX_SAMPLING_SECONDS}s").communicate()[0])
        load.terminate()
    return report, time.monotonic() - start


def throughputs(bundle: Path, builds: dict[str, Path]) -> dict[str, list[float]]:
    """All the servers stay up, so that the runs can be short and close together."""
    with ExitStack() as stack:
        rates = interleave({name: stack.enter_context(deployed(bundle, build)).throughput for name, build in builds.items()}, ROUNDS)
    return rates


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
        # Neither keeps frame pointers, so that only the profiles differ.
        sampled, counted = site.pgoloop("run", "--recipe", "csspgo", "--profile", "production"), site.pgoloop("run")
        rates = throughputs(bundle, {"reference": site.project / ".pgoloop" / counted["reference"]["build_dir"],
                                     "sampled": Path(sampled["build_dir"]), "counted": Path(counted["build_dir"])})
    gains = [log_ratio(rates[name], rates["reference"]) for name in ("sampled", "counted")]
    share = math.expm1(gains[0][0]) / math.expm1(gains[1][0])
    table = Table("PostgreSQL's throughput over the reference", ["from those samples", "instr", "share of instr's gain"])
    table.row(*(f"{math.exp(gain):.3f}x ± {margin:.1%}" for gain, margin in gains), f"{share:.0%}")
    table.require(share >= 0.9, "samples from production give 90% of instr's gain")
