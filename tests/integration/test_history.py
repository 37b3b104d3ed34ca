"""list, show, logs, label and gc, and the store under them."""

import fcntl
import os
import pty
import re
import shutil
from pathlib import Path

import pytest
from harness import APP, CMAKELISTS, ROOT, output_of


def numbers(project, *args):
    return [g["generation"] for g in project.pgoloop("list", *args)["generations"]]


def test_names_of_generations(project):
    assert numbers(project) == [] and not project.store.exists()
    project.with_make().train(APP + " 1", "--label", "release")
    project.train(APP + " 2")
    project.train("false", status=1)
    named = {name: project.pgoloop("show", name)["generation"] for name in ("latest", "previous", "release", "3")}
    assert named == {"latest": 2, "previous": 1, "release": 1, "3": 3}
    assert numbers(project) == [3, 2, 1] and numbers(project, "--limit", 2) == [3, 2]

    assert project.pgoloop("label", "release", "latest") == {"label": "release", "generation": 2, "previous": 1}
    assert "did you mean 'release'" in project.pgoloop("show", "relase", status=2).complaint
    assert "only a successful" in project.pgoloop("label", "bad", 3, status=2).complaint
    for name in ("7", "latest", "a\nb"):
        assert "cannot be a label" in project.pgoloop("label", name, 1, status=2).complaint
    hostile = "x'; DROP TABLE label; --"
    project.pgoloop("label", hostile, 1)
    assert project.sql("SELECT * FROM labels ORDER BY 1") == [("release", 2), (hostile, 1)]

    assert project.train(APP + " 1")["generation"] == 1
    assert project.pgoloop("show", "latest")["generation"] == 1


def test_generations_run_with_their_own_libraries_until_gc(project):
    project.with_cmake({"CMakeLists.txt": CMAKELISTS.replace("STATIC", "SHARED")})
    results = []
    for step in "456":
        project.write({"work.h": f"#define STEP {step}\nint work(int);"})
        results.append(project.train())
    project.pgoloop("label", "keep", 1)
    assert [output_of(result.path(), 1) for result in results] == ["5\n", "6\n", "7\n"]

    assert project.pgoloop("gc", "--keep", 0, "--older-than", "1d")["removed"] == []
    assert project.pgoloop("gc", "--keep", 1, "--dry-run")["removed"] == [2] and results[1].path().exists()
    assert project.pgoloop("gc", "--keep", 1)["freed_bytes"] > 0
    assert numbers(project) == [3, 1] and not results[1].path().exists()
    assert output_of(results[0].path(), 1) == "5\n" and project.train().ran == []

    project.pgoloop("label", "--delete", "keep")
    project.pgoloop("gc", "--keep", 0)
    assert not list(project.store.glob("stages/*")) and not list(project.store.glob("objects/*"))
    assert (project.root / "main.c").exists() and project.train()["generation"] == 4


def test_views_hold_counts_and_checksums_as_llvm_reports_them(project):
    result = project.with_make().train(APP + " 12")
    shown = project.shell(f"llvm-profdata-22 show --function=main --counts '{result['profile']}'")
    checksum, counts = re.search(r"Hash: (\w+).*Block counts: \[(.*?)\]", shown, re.S).groups()
    rows = project.sql("SELECT checksum, counter, count FROM profile_counts WHERE function = 'main'")
    assert rows == [(checksum, str(i), int(n)) for i, n in enumerate(counts.split(", ")) if int(n)]
    assert project.sql("SELECT path, bytes FROM outputs") == [("app", result.path().stat().st_size)]
    assert [name for (name,) in project.sql("SELECT name FROM stages ORDER BY position")] == result.ran


def test_every_view_and_column_is_documented(project):
    project.with_make().run("--recipe", "baseline")
    manual = (ROOT / "docs" / "store.md").read_text()
    for (view,) in project.sql("SELECT name FROM sqlite_master WHERE type = 'view'"):
        row = next(line for line in manual.splitlines() if line.startswith(f"| `{view}`"))
        for (column,) in project.sql("SELECT name FROM pragma_table_info(?)", view):
            assert f"`{column}`" in row, (view, column)


def test_a_newer_damaged_or_foreign_store_is_refused_untouched(project):
    project.with_make().run("--recipe", "baseline")
    project.sql("PRAGMA user_version = 999")
    database = project.store / "store.db"
    before = database.read_bytes()
    for command in (["list"], ["gc", "--keep", "0"], ["run", "--train", APP]):
        assert "newer pgoloop" in project.pgoloop(*command, status=2).complaint
    assert database.read_bytes() == before
    database.write_bytes(b"not a database" * 100)
    assert "store.db" in project.pgoloop("list", status=2).complaint
    project.store = project.root
    assert "not a pgoloop store" in project.train(status=2).complaint
    assert not (project.root / ".gitignore").exists()


@pytest.mark.parametrize("fixture", sorted((ROOT / "tests" / "fixtures" / "stores").glob("v*")), ids=lambda p: p.name)
def test_released_stores_open_whole(project, fixture):
    shutil.copytree(fixture, project.store)
    project.with_make()
    assert [(g["generation"], g["status"]) for g in project.pgoloop("list")["generations"]][-4:] == [
        (4, "failed"), (3, "succeeded"), (2, "succeeded"), (1, "succeeded")]
    release = project.pgoloop("show", "release", "--commands")
    assert release["recipe"] == "instr" and project.counts(release)["work"] == 1000
    assert len([c for c in release["commands"] if c["kind"] == "compile" and c["stage"] != "reference"]) == 4
    for (view,) in project.sql("SELECT name FROM sqlite_master WHERE type = 'view'"):
        assert project.sql(f"SELECT count(*) FROM {view}") != [(0,)], view
    assert output_of(project.run("--profile", "release").path(), 1) == "4\n"
    assert Path(release["profile"]).exists()


def test_progress_is_live_on_a_terminal_and_plain_in_a_log(project):
    project.with_make().env["TERM"] = "xterm"
    _, log = project.text("run", "--train", APP)
    assert "\r" not in log and "\x1b" not in log
    assert re.search(r"^train +started\ntrain +\d+\.\ds", log, re.M)

    screen, terminal = pty.openpty()
    project.text("run", "--train", f"echo warming up; sleep 0.5; {APP}", stderr=terminal)
    shown = os.read(screen, 1 << 16).decode()
    assert re.search(r"\r\x1b\[Ktrain +\d+\.\ds  warming up\r", shown)


def test_a_store_is_not_upgraded_under_an_earlier_releases_daemon(project):
    shutil.copytree(ROOT / "tests/fixtures/stores/v1", project.store)
    (project.store / "daemon").mkdir()
    with open(project.store / "daemon/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "daemon stop" in project.pgoloop("list", status=2).complaint
        assert project.sql("PRAGMA user_version") == [(1,)]
    assert project.pgoloop("show", "release")["generation"] == 1
