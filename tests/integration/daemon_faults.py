"""Kills the daemon at seeded random moments while jobs and uploads come in. scripts/bench runs it at length."""

import http.client
import itertools
import json
import os
import random
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from daemon_harness import Daemon, processes_of
from harness import APP, Project, output_of, wait_until
from sampled_project import recorded


def kill_at_random(directory, kills):
    project = Project(directory / "project")
    build_id, trace = recorded(project)
    daemon = Daemon(project)
    chance, serial = random.Random(6), itertools.count(1)
    jobs, sent, acknowledged = {}, [], []

    def upload(body):
        return daemon.call("POST", f"/v1/samples?build_id={build_id}", body)[1]

    def keep_asking():
        with suppress(OSError, http.client.HTTPException):
            for turn in itertools.count():
                sent.append(trace + b"# %d\n" % next(serial))
                assert not upload(sent[-1])["duplicate"]
                acknowledged.append(sent[-1])
                if turn == 0:
                    count = next(serial)
                    order = {"arguments": ["run", "--train", f"{APP} {count}"], "directory": str(project.root), "environment": project.env}
                    jobs[daemon.call("POST", "/v1/jobs", json.dumps(order), local=True)[1]["job"]] = count
                time.sleep(0.1)

    try:
        while kills > 0 or len(jobs) < 6:
            kills -= 1
            daemon.start("--listen", 0, "--jobs", 2)
            client = threading.Thread(target=keep_asking)
            client.start()
            time.sleep(chance.uniform(0, 0.9))
            # The daemon leads a group that has its workers and their builds too.
            chance.choice([os.kill, os.killpg])(daemon.info["pid"], signal.SIGKILL)
            client.join()
            if chance.random() < 0.5:
                wait_until(lambda: not processes_of(project), 20)

        daemon.start("--listen", 0, "--jobs", 2)
        for job, count in jobs.items():
            result = project.pgoloop("wait", job)
            assert project.counts(result)["rare"] == count // 4 and output_of(result.path(), 8) == ""
        assert all(upload(body)["duplicate"] for body in acknowledged)
        for body in sent:
            upload(body)
        stored = project.sql("SELECT upload FROM uploads")
        assert sorted((project.store / "objects" / name).read_bytes() for (name,) in stored) == sorted(sent)
        assert project.sql("PRAGMA integrity_check") == [("ok",)]
    finally:
        project.pgoloop("daemon", "stop")
    wait_until(lambda: not processes_of(project), 20)
    interrupted = project.sql("SELECT count(*) FROM generations WHERE status = 'interrupted'")[0][0]
    return {"jobs": len(jobs), "uploads": len(acknowledged), "interrupted": interrupted}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(kill_at_random(Path(scratch), int(sys.argv[1]))))
