"""The daemon under faults and under load, and a long history."""

import functools
import json
import re
import shutil
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from measure import interleave, wall_seconds
from tool import PGOLOOP, ROOT, Table, pgoloop

KILLS = 100
CLIENTS = 32
IDLE_CLIENTS = 500
WAVES = 60
REQUESTS_IN_A_WAVE = 40


def example_in(scratch: str) -> Path:
    return Path(shutil.copytree(ROOT / "examples" / "calc", Path(scratch, "calc"), ignore=shutil.ignore_patterns(".pgoloop")))


def faults() -> None:
    tally = json.loads(subprocess.check_output([sys.executable, ROOT / "tests" / "integration" / "daemon_faults.py", str(KILLS)]))
    table = Table("Killing the daemon", ["kills", "runs cut short", "acknowledged jobs, all finished", "acknowledged uploads, all kept"])
    table.row(KILLS, tally["interrupted"], tally["jobs"], tally["uploads"])


def load() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = example_in(scratch)
        built = pgoloop(project, "run", "--recipe", "autofdo")
        trace = Path(scratch, "trace.txt")
        pgoloop(project, "record", "-o", trace, "--", Path(built["build_dir"]) / "calc", "scripts/primes.calc")
        body = trace.read_bytes()
        daemon = pgoloop(project, "daemon", "start", "--listen", "0")
        token = {"Authorization": "Bearer " + Path(daemon["token_file"]).read_text().strip()}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        reads = ["generations", "profiles/latest", "jobs/1"]

        def client(name: int) -> int:
            errors = 0
            for turn in range(REQUESTS_IN_A_WAVE):
                route, data = (reads[turn % 4], None) if turn % 4 < 3 else (
                    f"samples?build_id={built['outputs'][0]['build_id']}", body + b"# %d %d\n" % (name, turn))
                try:
                    opener.open(urllib.request.Request(f"{daemon['url']}/v1/{route}", data, token), timeout=60).read()
                except OSError:
                    errors += 1
            return errors

        errors, memory, start = 0, [], time.monotonic()
        try:
            with ThreadPoolExecutor(CLIENTS) as pool:
                for wave in range(WAVES):
                    errors += sum(pool.map(client, range(wave * CLIENTS, (wave + 1) * CLIENTS)))
                    memory.append(int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{daemon['pid']}/status").read_text())[0]) / 1000)
            stored = pgoloop(project, "daemon", "status")["uploads_pending"]
        finally:
            pgoloop(project, "daemon", "stop")
    requests = CLIENTS * WAVES * REQUESTS_IN_A_WAVE
    sixths = [statistics.mean(memory[first:first + WAVES // 6]) for first in range(0, WAVES, WAVES // 6)]
    table = Table(f"{CLIENTS} clients at once", ["requests", "a second", "uploads", "errors", "MB in each sixth"])
    table.row(requests, f"{requests / (time.monotonic() - start):.0f}", f"{stored} of {len(body) / 1000:.0f} kB", errors,
              ", ".join(f"{each:.0f}" for each in sixths))
    table.require(errors == 0 and stored == requests // 4, "no request fails under load")
    # Each connection to the store has a bounded cache of pages, which fills while the store is small.
    table.require(sixths[-1] <= 1.1 * sixths[2], "the daemon's memory is flat")


def among_idle_clients() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = example_in(scratch)
        daemon = pgoloop(project, "daemon", "start", "--listen", "0")
        address = ("127.0.0.1", int(daemon["url"].rsplit(":")[-1]))
        request = f"GET /v1/health HTTP/1.1\r\nAuthorization: Bearer {Path(daemon['token_file']).read_text().strip()}\r\n\r\n".encode()

        def health_seconds() -> float:
            start = time.monotonic()
            with socket.create_connection(address) as client:
                client.sendall(request)
                if not client.makefile("rb").read().startswith(b"HTTP/1.1 200"):
                    raise SystemExit("the daemon refused /v1/health")
            return time.monotonic() - start

        def among(count: int) -> float:
            """Half of the others say nothing, and half send a byte now and then."""
            with ExitStack() as stack:
                slow = [stack.enter_context(socket.create_connection(address)) for _ in range(count)][::2]
                times = []
                for turn in range(50):
                    for client in slow[turn % 10::10]:
                        client.sendall(b"G")
                    times.append(health_seconds())
            time.sleep(0.2)
            return statistics.median(times)

        try:
            times = interleave({"alone": lambda: among(0), "among": lambda: among(IDLE_CLIENTS)}, 10)
        finally:
            pgoloop(project, "daemon", "stop")
    ratio = statistics.median(times["among"]) / statistics.median(times["alone"])
    table = Table("Idle and slow clients", [f"/v1/health among {IDLE_CLIENTS} of them / alone"])
    table.row(f"{ratio:.2f}")
    table.require(ratio <= 10, f"/v1/health is at most 10x slower among {IDLE_CLIENTS} idle clients")


def history() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = example_in(scratch)
        pgoloop(project, "run")
        for count in (100, 10_000):
            store = shutil.copytree(project / ".pgoloop", Path(scratch, str(count)), symlinks=True)
            with closing(sqlite3.connect(store / "store.db")) as database, database:
                for table_name, key in (("generation", "id"), ("generation_stage", "generation_id")):
                    columns = ["i" if row[1] in (key, "recency") else row[1] for row in database.execute(f"PRAGMA table_info({table_name})")]
                    database.execute(f"WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {count}) "
                                     f"INSERT INTO {table_name} SELECT {', '.join(columns)} FROM n, {table_name} WHERE {key} = 1")
        times = interleave({size: functools.partial(wall_seconds, PGOLOOP, "--store", Path(scratch, size), "list") for size in ("100", "10000")}, 50)
    ratio = statistics.median(times["10000"]) / statistics.median(times["100"])
    table = Table("A long history", ["list with 10,000 generations / with 100"])
    table.row(f"{ratio:.2f}")
    table.require(ratio <= 2, "list is at most 2x slower with 10,000 generations")
