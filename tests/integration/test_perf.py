"""The real perf: `perf script` on files that the tests write, and `perf record` on a software event."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PGOLOOP, output_of
from perf_files import write_perf_data
from sampled_project import calls_counted, sample

COMPILE = "clang-22 -O2 -g -fpseudo-probe-for-profiling -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -Wl,--build-id=sha1 -fuse-ld=lld"
BINARIES = ("--binary", "app", "--binary", "libwork.so")

# A burst ends long before spin() does, so only its stack tells the callers apart.
CALLERS = """
    #define APART __attribute__((noinline, visibility("hidden")))
    APART void spin(void) { for (volatile int i = 0; i < 50000; ++i) {} }
    APART int one(void) { spin(); return 1; }
    APART int other(void) { spin(); return 2; }
    """
NESTED = {"work.c": CALLERS + "int work(void) { return one() + other(); }",
          "main.c": CALLERS + "int work(void); int main(void) { for (int i = 0; i < 1000; ++i) one(), other(), work(); }"}


def traced(project, kind="-pie"):
    project.write(NESTED).shell(f"{COMPILE} -fPIC -shared work.c -o libwork.so && {COMPILE} {kind} main.c -L. -lwork -Wl,-rpath,. -o app")
    project.shell(f"{PGOLOOP} record -o trace --rate 9000 --depth 32 -- ./app")
    return (project.root / "trace").read_text()


def imported(project, name):
    result = project.pgoloop("profile", "import", name, *BINARIES)
    project.pgoloop("profile", "export", "--flat", "--text", "-o", "text")
    return (project.root / "text").read_text(), result.notes


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_a_perf_data_gives_the_profile_of_its_trace(project, kind):
    trace = traced(project, kind)
    expected, _ = imported(project, "trace")
    assert all(re.search(rf"\[{top}:\d+ @ {caller}:\d+ @ spin]", expected) for top in ("main", "work") for caller in ("one", "other"))
    fixed = "app" if kind == "-no-pie" else None
    write_perf_data(trace, project.root / "perf.data", fixed)
    profile, notes = imported(project, "perf.data")
    assert profile == expected and "call stack" not in notes
    # A file that was replaced since, in a folder with an awkward name, is known only by its name.
    write_perf_data(trace, project.root / "perf.data", fixed, lambda path: f"/srv/new (2)/{Path(path).name} (deleted)", with_build_ids=False)
    assert imported(project, "perf.data")[0] == expected


def test_text_from_perf_script_has_its_stacks_or_says_that_it_has_not(project):
    write_perf_data(traced(project), project.root / "perf.data")
    project.shell("perf script --show-mmap-events --show-task-events -F pid,ip,dso,brstack > named")
    expected = imported(project, "trace")[0]
    assert imported(project, "named")[0] == expected
    project.shell("perf script --show-mmap-events --show-task-events -F pid,ip,brstack > bare")
    profile, notes = imported(project, "bare")
    # Which one it is depends on the version of perf.
    assert (profile == expected) != ("calling contexts are lost" in notes)


@pytest.mark.skipif(subprocess.run("perf record -q -e cpu-clock:u -o /dev/null true", shell=True).returncode != 0, reason="perf may not record")
@pytest.mark.parametrize("stop_signal", ["HUP", "TERM"])
def test_perf_follows_a_server_that_detaches_until_any_signal_stops_it(project, tmp_path, stop_signal):
    """The machine has no branch records. So perf records a software event, and pgoloop gets a file that has branches."""
    probed = sample(project, "--set", "sampling.collector='software'")
    binary = Path(next(stage["log"] for stage in probed["stages"] if stage["name"] == "probe")).parent / "source/app"
    project.shell(f"{PGOLOOP} record -o ../trace --rate 20000 --depth 32 -- {binary} 30000000")
    write_perf_data((tmp_path / "trace").read_text(), tmp_path / "branches.data")
    project.write({"../bin/perf": f"""
        #!/bin/bash
        [ "$1" = record ] || exec {shutil.which("perf")} "$@"
        for word; do
          case $previous in -e) word=cpu-clock:u;; -o) cp {tmp_path}/branches.data "$word"; word={tmp_path}/real-$(basename "$word");; esac
          [ "$word" = -b ] || words+=("$word")
          previous=$word
        done
        exec {shutil.which("perf")} "${{words[@]}}"
        """}).configure(f"""
        recipe = "csspgo"
        sampling = {{ rounds = 1, max_runs = 1, collector = "hardware" }}
        [[train]]
        server = 'setsid -f sh -c "sleep 0.2; touch {tmp_path}/up; exec $PGOLOOP_BUILD/app 2000000000"'
        ready = "test -e {tmp_path}/up"
        command = 'echo "$PATH" > {tmp_path}/path; sleep 0.3'
        stop_signal = "{stop_signal}"
        """)
    project.env["PATH"] = f"{tmp_path / 'bin'}:{project.env['PATH']}"
    result = project.run()
    assert result["sampling"][0]["collector"] == "hardware" and calls_counted(project, result, "rare") > 0 and "killed" not in result.notes
    assert (tmp_path / "path").read_text().strip() == project.env["PATH"]
    assert output_of("perf", "script", "-F", "comm", "-i", tmp_path / "real-run-1-server.data").split().count("app") > 10
