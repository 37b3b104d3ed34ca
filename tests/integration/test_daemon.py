"""The daemon's queue."""

import os
import signal
import subprocess

import pytest
from daemon_faults import kill_at_random
from daemon_harness import Daemon, processes_of
from harness import APP, Project, output_of, wait_until

BLOCKED = f"{APP}; setsid sleep 600 & touch ../training; until [ -e ../go ]; do sleep 0.05; done; kill $!"


def queue_blocked(project):
    job = project.train(BLOCKED, "--detach")["job"]
    wait_until((project.root / "../training").exists)
    return job


def test_run_is_the_same_with_the_daemon_as_without(project, daemon):
    project.with_make()
    assert project.pgoloop("daemon", "status", status=3)["pid"] is None
    assert "daemon start" in project.train(APP, "--detach", status=2).complaint
    pid = daemon.start().info["pid"]
    assert project.pgoloop("daemon", "start")["pid"] == project.pgoloop("daemon", "status")["pid"] == pid

    first = project.train()
    assert first["job"] == 1 and output_of(first.path()) == "15250\n" and "functions with counts" in first.stderr
    assert project.train().ran == [] and project.pgoloop("wait", 1).ran == first.ran
    failures = [(["--train", "echo oops; exit 7"], 1), (["--train", "true"], 3), (["--recipe", "nosuch"], 2)]
    complaints = [project.run(*args, status=status).complaint.split("log is in")[0] for args, status in failures]
    assert "job" not in project.train(APP, "--no-daemon")
    project.pgoloop("daemon", "stop")
    assert complaints == [project.run(*args, status=status).complaint.split("log is in")[0] for args, status in failures]
    assert project.train()["generation"] == first["generation"]
    wait_until(lambda: not processes_of(project))


def test_a_job_has_its_clients_directory_and_environment_and_the_secret_goes_with_it(project, daemon, tmp_path):
    project.env["ONLY_IN_DAEMON"] = "1"
    daemon.start()
    client = Project(tmp_path / "elsewhere").with_make()
    client.store = project.store
    client.env["SECRET"] = secret = "hunter2-8c1f"
    command = f"env > ../seen; umask >> ../seen; grep SigIgn /proc/self/status >> ../seen; {BLOCKED}"
    job = client.train(command, "--detach", "--set", f"build.env.KEY='{secret}'", umask=0o027)["job"]
    wait_until((tmp_path / "training").exists)

    def holders():
        return [path for path in project.store.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]

    assert [path.stat().st_mode & 0o777 for path in holders()] == [0o600]
    assert (project.store / "daemon").stat().st_mode & 0o777 == 0o700
    (tmp_path / "go").touch()
    client.pgoloop("wait", job)
    seen = (tmp_path / "seen").read_text()
    assert f"SECRET={secret}" in seen and f"PWD={client.root}\n" in seen and "0027" in seen and "ONLY_IN_DAEMON" not in seen
    assert int(seen.split()[-1], 16) & 1 << signal.SIGPIPE - 1 == 0
    assert holders() == []


def test_what_the_daemon_cannot_carry_runs_here(project, daemon):
    project.with_make({"input.txt": "7"})
    daemon.start()
    with open(project.root / "input.txt") as given:
        assert project.counts(project.train(APP + " $(cat)", stdin=given))["work"] == 7
    project.env["LATIN"] = os.fsdecode(b"caf\xe9")
    assert "not UTF-8" in project.train(APP, "--detach", status=2).complaint
    assert "job" not in project.train()


def test_the_limit_holds_jobs_back_and_cancel_ends_a_whole_tree(project, daemon):
    project.with_make()
    daemon.start()
    running = queue_blocked(project)
    dropped, last = (project.train(f"{APP} {count}", "--detach")["job"] for count in (5, 6))
    assert [job["state"] for job in project.pgoloop("jobs")["jobs"]] == ["queued", "queued", "running"]
    assert project.pgoloop("cancel", dropped)["state"] == project.pgoloop("cancel", running)["state"] == "cancelled"
    assert "cancelled" in project.pgoloop("wait", running, status=143).complaint
    assert project.counts(project.pgoloop("wait", last))["work"] == 6
    assert project.pgoloop("cancel", last)["state"] == "succeeded"
    wait_until(lambda: processes_of(project) == [daemon.info["pid"]], 10)
    assert list((project.store / "daemon" / "jobs").iterdir()) == []
    assert "no job '9x'" in project.pgoloop("wait", "9x", status=2).complaint


def test_jobs_run_side_by_side_up_to_the_limit(project, daemon):
    project.with_make()
    daemon.start("--jobs", 2)
    blocked = queue_blocked(project)
    project.train()
    assert daemon.state(blocked) == "running"


@pytest.mark.parametrize("handed_over", [True, False])
def test_an_attached_run_is_cancelled_from_either_end(project, daemon, handed_over):
    project.with_make()
    if handed_over:
        daemon.start()
    client = project.start("run", "--train", BLOCKED)
    wait_until((project.root / "../training").exists)
    client.send_signal(signal.SIGINT) if handed_over else project.pgoloop("cancel", 1)
    client.communicate(timeout=30)
    assert (client.returncode, daemon.state(1)) == (130 if handed_over else 143, "cancelled")


@pytest.mark.parametrize("ending", ["stop", "kill", "kill the worker too"])
def test_the_next_start_goes_on_from_the_last_finished_stage(project, daemon, ending):
    project.with_make()
    daemon.start()
    job, waiting = queue_blocked(project), project.run("--recipe", "baseline", "--detach")["job"]
    worker = project.pgoloop("jobs")["jobs"][1]["pid"]
    if ending == "stop":
        project.pgoloop("daemon", "stop")
    else:
        for pid in [daemon.info["pid"], worker][:1 if ending == "kill" else 2]:
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not processes_of(project), 10)
    (project.root / "../go").touch()
    daemon.start()
    assert project.pgoloop("wait", job).ran[:2] == ["train", "merge"]
    assert project.pgoloop("wait", waiting)["recipe"] == "baseline"


def test_a_crashed_worker_fails_its_job_once(project, daemon):
    project.with_make()
    daemon.start()
    job = queue_blocked(project)
    os.kill(project.pgoloop("jobs")["jobs"][0]["pid"], signal.SIGKILL)
    assert "killed by SIGKILL" in project.pgoloop("wait", job, status=1).complaint


def test_nothing_acknowledged_is_lost_at_random_kills(tmp_path):
    tally = kill_at_random(tmp_path, kills=6)
    assert tally["jobs"] >= 6 and tally["uploads"] >= 6


def test_a_path_too_long_for_a_socket_name(tmp_path):
    project = Project(tmp_path / ("long " * 30) / "project").with_make()
    daemon = Daemon(project).start()
    try:
        assert project.train()["job"] == 1
    finally:
        project.pgoloop("daemon", "stop")
    assert len(daemon.info["socket"]) > 108


def test_in_the_foreground_it_logs_rotates_and_obeys_sigterm(project, daemon):
    served = project.start("daemon", "start", "--foreground", "--set", "daemon.log_size=200")
    assert "serves" in served.stderr.readline()
    daemon.start()
    for number in range(30):
        daemon.call("GET", f"/v1/x{number}%0Aforged", local=True)
    assert "already running" in project.pgoloop("daemon", "start", "--foreground", status=2).complaint
    served.terminate()
    assert "\nforged" not in served.communicate(timeout=30)[1] and served.returncode == 0
    assert len(list((project.store / "daemon").glob("daemon*.log"))) == 4


def test_a_full_disk_fails_the_job_and_keeps_the_store_whole(project, daemon, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "small", disk], capture_output=True).returncode != 0:
        pytest.skip("mounting a small file system needs root")
    try:
        project.with_make().store = disk / "store"
        daemon.start()
        first = project.train()
        assert "disk is full" in project.train(f"cat /dev/zero > {disk}/ballast; {APP} 5", status=1).complaint
        assert [job["state"] for job in project.pgoloop("jobs")["jobs"]] == ["failed", "succeeded"]
        (disk / "ballast").unlink()
        assert project.sql("PRAGMA integrity_check") == [("ok",)] and output_of(first.path()) == "15250\n"
        assert project.counts(project.train(APP + " 5"))["work"] == 5
    finally:
        project.pgoloop("daemon", "stop")
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_retention_by_count_spares_labels_and_what_queued_jobs_name(project, daemon):
    project.with_make()
    for count in range(1, 6):
        project.train(f"{APP} {count}", *["--label", "release"][:2 * (count == 1)])
    daemon.start()
    blocked = queue_blocked(project)
    user = project.run("--profile=2", "--detach")["job"]
    assert project.pgoloop("gc", "--keep", 1, "--dry-run")["removed"] == [3, 4]
    project.pgoloop("daemon", "stop")
    project.pgoloop("cancel", blocked)
    project.configure("[retention]\nkeep = 1\n")
    daemon.start()
    made = project.pgoloop("wait", user)["generation"]
    wait_until(lambda: project.sql("SELECT generation FROM generations ORDER BY 1") == [(1,), (made,)])


def test_retention_by_size_takes_the_oldest_first(project):
    project.with_make({"Makefile": "app: main.c work.c\n\t$(CC) $^ -o $@\n\thead -c 5000000 /dev/zero > big\n"})
    project.configure("verify = false")
    for version in range(4):
        project.run("--recipe", "baseline", "--set", f"build.env.V='{version}'")
    assert project.pgoloop("gc", "--max-size", "13MB")["removed"] == [1, 2]
    project.configure("[retention]\nmax_size = '1 kB'\n")
    assert project.pgoloop("gc")["removed"] == [3]
    assert "not a size" in project.pgoloop("gc", "--max-size", "big", status=2).complaint
