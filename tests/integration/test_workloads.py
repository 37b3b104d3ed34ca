"""Weights, time-outs, servers, and workloads that behave as in a shell."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import APP

SERVER = """
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "work.h"
static void leave(int signal) { exit(0); }
int main(int argc, char** argv) {
  if (argc > 1) signal(atoi(argv[1]), leave);
  usleep(200000);
  fclose(fopen("up", "w"));
  for (int n; ; ) {
    FILE* requests = fopen("requests", "r");
    if (fscanf(requests, "%d", &n) == 1) while (n--) work(n);
    fclose(requests);
    fclose(fopen("done", "w"));
  }
}
"""
READER = """
#include <stdio.h>
#include "work.h"
int main(int argc, char** argv) {
  int sum = 0;
  for (int c; (c = getchar()) != EOF;) sum += work(c);
  for (int i = 1; i < argc; ++i) printf("<%s>\\n", argv[i]);
  return sum == -1;
}
"""


def with_server(project, server, more=""):
    project.with_make({"main.c": SERVER}).configure(f"""
[[train]]
server = '{server}'
ready = "test -e up"
command = "test -e up && echo 70 > requests && until test -e done; do sleep 0.02; done; rm up done"
{more}
""")
    project.edit("work.c", "{ return", '{ __asm__ volatile(""); return')
    os.mkfifo(project.root / "requests")
    return project


def test_weights_scale_counts_and_changing_one_trains_nothing_again(project):
    project.with_make().configure(f"""
        [[train]]
        name = "small"
        command = '{APP} 10'
        weight = 3
        [[train]]
        command = '{APP} 200'
        """)
    result = project.run()
    assert result.ran[1:4] == ["instrument", "train:small", "train:2"]
    assert project.counts(result)["work"] == 230
    project.edit("pgoloop.toml", "weight = 3", "weight = 0.5")
    result = project.run()
    assert result.ran[0] == "merge" and project.counts(result)["work"] == 10 + 2 * 200


def test_a_time_out_ends_the_whole_tree(project):
    project.with_make().configure(f"""
        [[train]]
        command = '{APP} 5; setsid sleep 600 & echo $! > pid; wait'
        timeout = "500ms"
        """)
    assert "timed out after 0.5s" in project.run(status=1).complaint
    assert not Path("/proc", (project.root / "pid").read_text().strip()).exists()
    project.edit("pgoloop.toml", "timeout", "allow_failure = true\ntimeout")
    result = project.run()
    assert project.counts(result)["work"] == 5 and "timed out" in result.notes


def test_a_failing_workload_shows_its_output(project):
    failed = project.with_make().train("echo no such table >&2; exit 4", status=1)
    assert "exited with status 4" in failed.complaint and "  no such table" in failed.complaint
    assert "no such table" in project.text("logs")[0]


@pytest.mark.parametrize("server, more", [
    (APP + " 15", ""),
    (APP + " 2", 'stop_signal = "INT"'),
    (APP + " 10 & echo $! > pid", 'stop = "kill -USR1 $(cat pid)"'),
    (APP, "[instrument]\ncontinuous = true"),
])
def test_a_server_is_started_awaited_driven_and_stopped(project, server, more):
    assert project.counts(with_server(project, server, more).run())["work"] == 70


def test_a_server_that_dies_without_its_counts_is_explained(project):
    assert "continuous = true" in with_server(project, APP).run(status=3).complaint


@pytest.mark.parametrize("server, expected", [
    ("echo port in use; exit 9", "exited with status 9 before it was ready\n  port in use"),
    ("sleep 600", "not ready after 0.3s"),
])
def test_a_server_that_never_gets_ready_is_reported(project, server, expected):
    assert expected in with_server(project, server, "ready_timeout = 0.3").run(status=1).complaint


def test_standard_input_reaches_the_workload_and_is_never_taken_for_unchanged(project, tmp_path):
    project.with_make({"main.c": READER})
    for size in (30, 40):
        feeder = subprocess.Popen(["head", "-c", str(size), "/dev/zero"], stdout=subprocess.PIPE)
        assert project.counts(project.train(stdin=feeder.stdout))["work"] == size
        feeder.communicate()
    (tmp_path / "input").write_text("x" * 55)
    with open(tmp_path / "input") as file:
        result = project.train(APP, "--recipe", "cs-instr", stdin=file)
    assert project.counts(result)["work"] == project.counts(result, context_sensitive=True)["work"] == 55


def test_odd_arguments_and_much_output_pass_as_in_a_shell(project):
    project.with_make({"main.c": READER})
    command = APP + """ '' 'a  b' '[1,2]' --json "it's" '$HOME' é -- <<X\nabc\nX\nhead -c 30000000 /dev/zero"""
    result = project.train(command)
    log = Path(result["stages"][2]["log"]).read_bytes()
    assert "<>\n<a  b>\n<[1,2]>\n<--json>\n<it's>\n<$HOME>\n<é>\n<-->\n".encode() in log
    assert len(log) > 30_000_000 and project.counts(result)["work"] == 4
