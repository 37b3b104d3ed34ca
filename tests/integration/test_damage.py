"""Damage in the store, a full disk, a read-only store and a shared one."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import APP, MAKEFILE, PGOLOOP, ROOT, Project, output_of
from sampled_project import recorded
from untidy import needs_root

pytestmark = pytest.mark.own_cache

needs_mounts = pytest.mark.skipif(subprocess.run(["unshare", "-rm", "true"]).returncode != 0, reason="this user cannot mount a disk")
EMPTY_DATABASE = f"""rm store.db && {sys.executable} -c 'import sqlite3; sqlite3.connect("store.db").execute("PRAGMA journal_mode = WAL")'"""
INSTALLING = {"Makefile": MAKEFILE + "install: app\n\tinstall -D app $(DESTDIR)/bin/app\n"}


def flip(file, at=-20):
    file, status = Path(file), os.stat(file)
    data = bytearray(file.read_bytes())
    data[at] ^= 0x40
    file.chmod(0o700)
    file.write_bytes(data)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def with_mounts(project, script):
    """What a script prints in a mount namespace of its own."""
    env = {**project.env, "PATH": f"{PGOLOOP.parent}:{project.env['PATH']}"}
    done = subprocess.run(["unshare", "-rm", "sh", "-ec", script], cwd=project.root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_damaged_profile_does_not_leave_the_store(project, daemon, tmp_path):
    flip(project.with_make().train()["profile"])
    out = tmp_path / "out"
    for command in (["export", "-o", out], ["profile", "export", "-o", out], ["profile", "export", "--for", "make", "-o", "pgo"],
                    ["profile", "merge", "latest", "-o", out], ["profile", "show"], ["run", "--profile", "latest"], ["coverage"],
                    ["exec", "--profile", "latest", "--", "true"]):
        assert "is damaged" in project.pgoloop(*command, status=2).complaint, command
    status, answer = daemon.start("--listen", 0).call("GET", "/v1/profiles/latest")
    assert status == 500 and "damaged" in answer["error"]["message"] and not out.exists()


def test_a_damaged_program_does_not_leave_the_store_and_is_built_again(project, tmp_path):
    project.with_make(INSTALLING).train(APP, "--recipe", "baseline")
    flip(project.train().path())
    out = tmp_path / "out"
    for command in (["export", "-o", out], ["install", "--destdir", out], ["compare", 1, 2, "--bench", APP, "--metric", "printed"]):
        assert "damaged" in project.pgoloop(*command, status=2).complaint, command
    assert not out.exists() and "optimize" in project.train().ran
    project.pgoloop("install", "--destdir", out)
    assert output_of(out / "bin/app") == "15250\n"


def test_doctor_names_the_generations_and_sets_the_damage_aside(project):
    first = project.with_make().train(APP, "--label", "release")
    second = project.train(APP + " 7")
    assert project.pgoloop("doctor", "--store")["store"]["damage"] == []
    flip(first["profile"])
    flip(second.path("main.o"))
    found = project.pgoloop("doctor", "--store", status=2)["store"]
    assert [(Path(each["path"]).name, each["generations"]) for each in found["damage"]] == [(Path(first["profile"]).name, [1]), ("main.o", [2])]
    assert found["lost"] == [1] and project.pgoloop("show", 1)["status"] == "succeeded"

    aside = project.pgoloop("doctor", "--store", "--set-aside")["store"]["set_aside_in"]
    assert Path(aside, "objects", Path(first["profile"]).name).stat().st_size > 0
    assert project.pgoloop("doctor", "--store")["store"]["damage"] == []
    assert [project.pgoloop("show", name)["status"] for name in ("release", 2)] == ["failed", "succeeded"]
    project.pgoloop("gc", "--keep", 0)
    assert Path(aside, "objects", Path(first["profile"]).name).exists() and project.train()["profile"] == first["profile"]


def test_a_damaged_upload_is_named_and_can_be_sent_again(project, daemon):
    build_id, trace = recorded(project)
    daemon.start("--listen", 0).call("POST", f"/v1/samples?build_id={build_id}", trace)
    flip(project.store / "objects" / project.sql("SELECT upload FROM uploads")[0][0])
    assert [each["uploads"] for each in project.pgoloop("doctor", "--store", status=2)["store"]["damage"]] == [1]
    daemon.call("POST", f"/v1/samples?build_id={build_id}", trace)
    assert project.pgoloop("doctor", "--store")["store"]["damage"] == [] and len(project.sql("SELECT * FROM uploads")) == 1


@pytest.mark.parametrize("damage", ["rm store.db", ": > store.db && rm -r locks", EMPTY_DATABASE, "truncate -s 20000 store.db", "sed -i s/source_dirty/source_dirtx/ store.db"])
def test_a_lost_database_costs_no_file(project, damage):
    release = project.with_make().train(APP, "--label", "release")
    project.shell(f"cd .pgoloop && {damage}")
    for command in (["list"], ["run", "--train", APP], ["doctor", "--store"]):
        assert "--set-aside" in project.text(*command, status=2)[1], command
    project.start("gc", "--keep", 0).communicate()
    assert Path(release["profile"]).exists() and release.path().exists()
    aside = project.pgoloop("doctor", "--store", "--set-aside")["store"]["set_aside_in"]
    assert project.run("--profile", Path(aside, "objects", Path(release["profile"]).name))["generation"] == 1


@needs_mounts
def test_a_full_disk_can_be_read_and_collected(project):
    printed = with_mounts(project.with_make(), f"""
        mkdir ../disk && mount -t tmpfs -o size=8m tmpfs ../disk
        tool() {{ pgoloop --store ../disk/store "$@"; }}
        for turns in 1 2; do tool run --train '{APP} '$turns >&2; done
        cat /dev/zero > ../disk/filler || true
        tool --json list | grep -c '"recipe"'
        tool label new 2>&1 || true
        tool gc --keep 1
        tool label new""")
    assert "is full" in printed and "SQL" not in printed and "Removed 1 generation (1)" in printed


@needs_mounts
@pytest.mark.parametrize("format_", ["v1", "new"])
def test_a_read_only_store_can_be_read(project, tmp_path, format_):
    project.with_make()
    project.train(APP, "--label", "release") if format_ == "new" else shutil.copytree(ROOT / "tests/fixtures/stores/v1", project.store)
    printed = with_mounts(project, """
        mount --bind .pgoloop .pgoloop && mount -o remount,bind,ro .pgoloop
        for command in list show inlines logs 'profile show' 'profile export -o ../out'; do
          [ "$command" = list ] && pgoloop list >&2 || pgoloop $command release >&2
        done
        pgoloop run --dry-run --recipe baseline >&2
        pgoloop --json label other release || true""")
    assert "read-only" in json.loads(printed)["error"]["message"].lower() and (tmp_path / "out").stat().st_size > 0


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@needs_root
def test_a_team_shares_a_store_through_its_group(open_folder):
    project = Project(open_folder / "project")
    output_of("meson", "install", "--no-rebuild", "-C", PGOLOOP.parent, "--destdir", open_folder / "tool")
    project.with_make(INSTALLING).shell("install -d -g 4000 -m 2775 ../team")

    def as_member(user, *arguments, group=4000):
        command = [next(open_folder.glob("tool/**/bin/pgoloop")), "--json", "--store", "../team/store", *arguments]
        done = subprocess.run(command, cwd=project.root, env={"PATH": "/usr/bin:/bin", "PGOLOOP_MACHINE_LOCK": ""}, user=user, group=user,
                              extra_groups=[group], umask=0o002, capture_output=True, text=True)
        return json.loads(done.stdout)

    assert as_member(4001, "run", "--train", APP)["status"] == "succeeded"
    assert as_member(4002, "install", "--destdir", "../team/root").get("optimized") == ["bin/app"]
    assert as_member(4002, "run", "--train", APP + " 7").get("status") == "succeeded"
    assert as_member(4002, "gc", "--keep", "1", "--cache").get("removed") == [1]
    assert len(as_member(4003, "list", group=4003)["generations"]) == 1
    assert "umask 002" in as_member(4003, "label", "mine", group=4003)["error"]["hint"]


@needs_mounts
def test_a_short_run_of_seeded_faults():
    commands = ["run", "import", "gc", "install", "profile upload"]
    result = json.loads(output_of("unshare", "-rm", sys.executable, Path(__file__).with_name("store_faults.py"), 30, 1, *commands))
    assert result["broken"] == [] and len({kind for kind, _, _ in result["tally"]}) == 5


def test_a_full_standard_error_does_not_change_the_status(project):
    with open("/dev/full", "w") as full:
        project.text("show", status=2, stderr=full)


def test_one_failed_read_sets_nothing_aside(project):
    project.with_make().train()
    for call, last in (("pread64", 90), ("read", 60)):
        for turn in range(1, last, 4):
            subprocess.run(["strace", "-o", "/dev/null", "-e", f"inject={call}:error=EIO:when={turn}", PGOLOOP, "doctor", "--store", "--set-aside"],
                           cwd=project.root, capture_output=True)
    assert not (project.store / "damaged").exists() and project.pgoloop("show")["status"] == "succeeded"


def test_a_build_that_meets_a_failing_disk_is_not_mended_with_fewer_flags(project):
    flaky = "\tcase $$PWD in */stages/2/*) echo 'error: cannot open app: Input/output error'; false;; esac\n"
    assert "Input/output error" in project.with_make({"Makefile": MAKEFILE + flaky}).train(status=1).complaint
    assert project.text("logs", "--stage", "instrument")[0].count("$ make") == 1
