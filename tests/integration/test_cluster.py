"""Real Slurm daemons on loopback."""

import json
import os
import re
import signal
import subprocess

import pytest
import sampled_project
from harness import APP, PGOLOOP, code_of, output_of, wait_until
from inlining_project import FILES
from slurm_harness import NODES, Slurm

pytestmark = pytest.mark.own_cache

CLUSTER = '[cluster]\nengine = "slurm"\nnodes = 2\ntimeout = "5s"\n'
LOCALLY = ("--set", "cluster.engine=local")
QUICK = ("--recipe", "baseline", "--set", "verify=false")
DECISIONS = "SELECT phase, inliner, caller, callee, outcome, hotness FROM inline_decisions WHERE generation = ? ORDER BY 1, 2, 3, 4, 5, 6"


@pytest.fixture
def slurm(project, tmp_path_factory):
    # Slurm's sockets need a short path.
    with Slurm(tmp_path_factory.mktemp("slurm")) as started:
        project.env |= started.env
        project.configure(CLUSTER)
        yield started


def nodes_of(result, kind):
    """Where the builds' back halves (1) or backends (3) ran."""
    records = [record for log in result.path().parents[2].glob("*/commands.log") for record in log.read_text().split("\0\0")]
    return {node for record in records if record.startswith(f"kind={kind}\0") for node in re.findall(r"\0node=(\w+)", record)}


def clang_with(tmp_path, line):
    wrapper = tmp_path / "clang"
    wrapper.write_text(f'#!/bin/sh\n{line}\nexec /usr/bin/clang-22 "$@"\n')
    wrapper.chmod(0o755)
    return "--clang", wrapper


def assert_as_if_built_here(project, result, tmp_path, *options):
    project.pgoloop("profile", "export", "-o", tmp_path / "profile")
    here = project.copy_to(tmp_path / "here")
    local = here.run("--profile", tmp_path / "profile", *LOCALLY, *options)
    assert code_of(result.path()) == code_of(local.path())
    assert project.sql(DECISIONS, result["generation"]) == here.sql(DECISIONS, local["generation"]) != []
    assert result["audit"]["status"] == "passed" and result["inlines"]["complete"]


@pytest.mark.parametrize("recipe", ["instr", "cs-instr", "csspgo"])
def test_the_loop_on_two_nodes_gives_the_same_code(project, slurm, tmp_path, recipe):
    more = {f"more{i}.c": f"int more{i}(int x) {{ return x * {i}; }}\n" for i in range(2)}
    project.with_make({**sampled_project.FILES, **more, "size": "3000000\n",
                       "Makefile": "CFLAGS = -O2\napp: main.o work.o more0.o more1.o\n\t$(CC) -rdynamic -o $@ $^\n"})
    project.edit("more0.c", "int more0", "#warning careful\nint more0")
    options = ("--recipe", recipe, "--llvm-option=-inline-threshold=500", *sampled_project.ONE_ROUND)
    command = f'{APP} $(cat size); echo "$SLURMD_NODENAME" > where'
    result = project.train(command, *options)
    assert nodes_of(result, 1) == set(NODES) and nodes_of(result, 3) and (project.root / "where").read_text().strip() in NODES
    assert "careful" in project.text("logs", "--stage", "optimize")[0]
    if recipe == "csspgo":
        assert "that ran on n" in project.text("logs", "--stage", "profgen")[0]
    assert len(slurm.jobs("all")) == 1 and slurm.jobs("running,pending") == []
    assert project.train(command, *options).ran == [] and len(slurm.jobs("all")) == 1
    assert_as_if_built_here(project, result, tmp_path, *options)
    project.write({"size": "2000000\n"})
    assert "size changed" in [stage["why"] for stage in project.train(command, *options, "--dry-run")["stages"]]


@pytest.mark.parametrize("during", ["back half", "backend", "training"])
def test_a_node_that_dies_costs_a_retry(project, slurm, tmp_path, during):
    project.write(FILES).edit("Makefile", " -Rpass=inline -Rpass-missed=inline -Rpass-analysis=inline", "")
    victim = tmp_path / "victim"
    hang = f'mkdir {victim} 2>/dev/null && echo "$SLURMD_NODENAME" > {victim}/new && mv {victim}/new {victim}/name && sleep 200'
    pattern = {"back half": "n?:*-fprofile-use*", "backend": "n?:*-fprofile-use*--thinlto-jobs*", "training": "never"}[during]
    clang = clang_with(tmp_path, f'case "$SLURMD_NODENAME:$*" in {pattern}) {hang};; esac')
    process = project.start("--json", "run", *clang, "--train", APP + (f"; {hang}; true" if during == "training" else ""))
    wait_until((victim / "name").exists)
    node = (victim / "name").read_text().strip()
    slurm.kill(node)
    printed, errors = process.communicate(timeout=120)
    assert process.returncode == 0 and f"node {node} is left out" in "\n".join(json.loads(printed)["notes"]), errors
    result = project.pgoloop("show")
    assert project.counts(result)["remote"] == 200000 and set(NODES) - {node} <= nodes_of(result, 1)
    assert_as_if_built_here(project, result, tmp_path, *clang)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ending_pgoloop_frees_the_allocation(project, slurm, ending):
    process = project.with_make().start("run", "--set", "verify=false", "--train", "touch started; sleep 200", process_group=0)
    wait_until((project.root / "started").exists)
    assert len(slurm.jobs("running")) == 1
    os.killpg(process.pid, ending)
    process.communicate(timeout=30)
    wait_until(lambda: slurm.jobs("running,pending,completing") == [], 30)


def test_a_node_with_another_clang_is_refused(project, slurm, tmp_path):
    project.with_make()
    result = project.run(*QUICK, *clang_with(tmp_path, '[ "$SLURMD_NODENAME" = n2 ] && exec /usr/bin/clang-19 "$@"'))
    assert "node n2 is left out, since it has another clang" in result.notes and nodes_of(result, 1) == {"n1"}
    refused = project.run(*QUICK, *clang_with(tmp_path, '[ -n "$SLURMD_NODENAME" ] && exec /usr/bin/clang-19 "$@"'), status=1)
    assert "no node of the cluster can be used" in refused.complaint and "19." in refused.complaint


def test_tries_share_one_allocation_and_benchmarks_stay_here(project, slurm):
    project.with_make().configure(CLUSTER + f"""[[train]]\ncommand = '{APP}'\n[bench]\nmetric = "printed"\ncommand = 'test -z "$SLURMD_NODENAME" && {APP}'\n""")
    tuned = project.pgoloop("tune", "--step", "inline-more", "--set", "verify=false")
    assert len(tuned["tune"]["candidates"]) == 2 and tuned.stderr.count(" actions on ") >= 3 and len(slurm.jobs("all")) == 1


def test_an_allocation_that_pgoloop_runs_in_is_used(project, slurm):
    done = subprocess.run(["salloc", "-N2", PGOLOOP, "run", *QUICK], cwd=project.with_make().root, env=project.env, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and " actions on " in done.stderr and len(slurm.jobs("all")) == 1, done.stderr


def test_what_goes_wrong_is_named(project, slurm):
    project.with_make()
    assert "invalid partition" in project.run(*QUICK, "--set", "cluster.options=['--partition=none']", status=1).complaint.lower()
    assert "the workload exited with status 7" in project.train("exit 7", "--set", "verify=false", status=1).complaint
    project.write({"typed": "9\n"})
    with open(project.root / "typed") as typed:
        result = project.train(f"{APP} $(cat)", "--set", "verify=false", stdin=typed)
    assert "training runs on this machine" in result.notes and project.counts(result)["work"] == 9 and output_of(result.path()) == "15250\n"


def test_a_pipe_that_is_written_late_reaches_the_workload(project, slurm):
    process = project.with_make().start("run", "--set", "verify=false", "--train", f"touch started; {APP} $(cat)", stdin=subprocess.PIPE)
    wait_until((project.root / "started").exists)
    process.communicate("9\n", timeout=60)
    assert process.returncode == 0 and project.counts(project.pgoloop("show"))["work"] == 9
