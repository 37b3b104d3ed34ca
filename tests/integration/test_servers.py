"""Workloads as real servers need them: another user, an installed copy, uncounted steps, and chosen programs."""

import os
from pathlib import Path

import pytest
from harness import APP, MAKEFILE, output_of
from server_project import steps, with_server
from untidy import needs_root

IN_BUILD = '"$PGOLOOP_BUILD"/'
NOBODY = 65534
UNCOUNTED = """
programs = ["server"]
setup = 'touch "$PGOLOOP_WORK/set-up"'
warmup = 'test -e "$PGOLOOP_WORK/set-up" && load w 500 && load f 300'
"""


def log_of(result, stage):
    return Path(next(each["log"] for each in result["stages"] if each["name"] == stage)).read_text()


@pytest.mark.parametrize("more", ["", "[instrument]\ncontinuous = true", pytest.param("user = 'nobody'", marks=needs_root)], ids=["plain", "continuous", "user"])
def test_only_the_servers_work_for_the_command_is_counted(project, clang, more):
    result = with_server(project, "load s 70", UNCOUNTED + more).run("--clang", clang)
    counts = project.counts(result)
    assert [counts[name] for name in ("started", "served", "shared", "warmed", "forked")] == [1, 70, 70, 0, 0]
    assert "client_side" not in counts
    assert sorted(result["left_out_of_training"]) == ["libclient.so", "load"]
    assert f"user {NOBODY if 'nobody' in more else os.getuid()} " in log_of(result, "train")
    targets = output_of("llvm-profdata-22", "show", "--function=main", "--ic-targets", result["profile"])
    assert "500" not in targets.split("Indirect Target Results")[1].split("Instrumentation level")[0]


def test_without_programs_all_count_and_each_can_be_shown_alone(project):
    result = with_server(project, folder=IN_BUILD).run()
    assert project.counts(result)["shared"] == 1070
    assert [(each["name"], each["total"]) for each in project.pgoloop("profile", "show", "--program", "libclient.so")["hottest"]] == [("client_side", 1000)]
    assert "did you mean 'server'" in project.pgoloop("profile", "show", "--program", "servre", status=2).complaint
    assert "which program" in project.pgoloop("profile", "show", result["profile"], "--program", "server", status=2).complaint


def test_a_named_library_has_the_servers_counts_alone(project):
    assert project.counts(with_server(project, "load s 70", 'programs = ["server", "libshared.so"]').run())["shared"] == 70


@pytest.mark.parametrize("programs, command", [("libshared.so", "load s 70"), ("server", "load s 70; ! server")])
def test_a_server_that_loses_its_counts_is_not_hidden_by_those_of_the_command(project, programs, command):
    with_server(project, command, f'programs = ["{programs}"]').edit("pgoloop.toml", "stop = ", "# ")
    assert "server was started but wrote no counts" in project.run(status=3).complaint


@needs_root
def test_samples_leave_out_the_warm_up_and_the_load_generator(project):
    more = "user = 'nobody'\nprograms = ['server']\nwarmup = 'load w 30000000'"
    result = with_server(project, "load s 30000000", more).run("--recipe", "csspgo", "--set", "sampling={rounds=1, max_runs=1}")
    sampled = {name for name, count in project.counts(result).items() if count > 0}
    assert "served" in sampled
    assert not sampled & {"warmed", "client_side"}
    assert project.pgoloop("profile", "show", "--program", "load")["total"] == 0


@needs_root
def test_a_user_who_cannot_read_the_project_gets_copies_and_nothing_is_opened_up(project):
    project.with_make({"n": "12", "other": "5"}).configure(f"[[train]]\nuser = 'nobody'\ninputs = ['n']\ncommand = '{APP} $(cat n)'")
    project.root.chmod(0o700)
    assert project.counts(project.run())["work"] == 12
    assert project.root.stat().st_mode & 0o777 == 0o700
    assert not [path for path in project.root.rglob("*") if path.lstat().st_uid != 0]
    project.edit("pgoloop.toml", "$(cat n)", "&& cat other")
    assert "nobody cannot read" in project.run(status=1).complaint


def test_setup_and_warmup_are_not_counted_even_without_their_environment(project):
    project.with_make().configure(f"[[train]]\nsetup = 'env -i {APP} 500'\nwarmup = 'env -i {APP} 300'\ncommand = '{APP} 7'")
    assert project.counts(project.run())["work"] == 7


def test_an_unknown_user_is_refused_before_any_build(project):
    project.with_make().configure(f"[[train]]\nuser = 'no-such-account'\ncommand = '{APP}'")
    assert "no such account" in project.run(status=2).complaint
    assert not project.store.exists()


@pytest.mark.parametrize("key", ["setup", "warmup"])
def test_a_failing_uncounted_step_is_named(project, key):
    project.with_make().configure(f"[[train]]\n{key} = 'echo no space; exit 4'\ncommand = '{APP}'")
    assert f"the {key} command exited with status 4" in project.run(status=1).complaint
    project.edit("pgoloop.toml", "exit 4'", "sleep 600'\ntimeout = 0.2")
    assert "raise timeout" in project.run(status=1).complaint


def test_an_install_step_cannot_write_outside_its_destination(project, tmp_path):
    live = tmp_path / "live"
    live.write_text("old")
    project.with_make({"Makefile": MAKEFILE + f"install:\n\tcp app {live}\n"}).train()
    assert "ignores DESTDIR" in project.pgoloop("install", "--destdir", tmp_path / "root", status=1).complaint
    assert "ignores DESTDIR" in project.configure("[[train]]\ninstall = true\ncommand = 'app'").run(status=1).complaint
    assert live.read_text() == "old"

    project.configure(f"[build]\ninstall = 'cp app \"$DESTDIR\" && echo new >{live}'\ninstall_writes = ['{live}']")
    project.pgoloop("install", 1, "--destdir", tmp_path / "root")
    assert live.read_text() == "new\n"


def test_a_bundle_has_the_installed_copy_and_the_uncounted_steps(project, tmp_path):
    with_server(project, "load s 70", UNCOUNTED).run("--until", "build", "--bundle", tmp_path / "bundle.tar.gz")
    project.shell("mkdir ../there && cd ../there && tar -xzf ../bundle.tar.gz && sh train.sh ../result.tar.gz")
    counts = project.counts(project.run("--results", tmp_path / "result.tar.gz"))
    assert counts["served"] == 70
    assert "client_side" not in counts


def test_a_benchmark_has_its_own_server_the_same_load_generator_and_several_figures(project):
    with_server(project).run()
    project.edit("CMakeLists.txt", 'VERSION="10"', 'VERSION="20"')
    project.edit("CMakeLists.txt", "load shared client)\ninstall", "load client)\ntarget_sources(load PRIVATE shared.c)\ninstall")
    project.run()
    project.edit("CMakeLists.txt", 'VERSION="20"', 'VERSION="30"')
    project.run()
    project.configure("[bench]" + steps("load s 1", """
programs = ["server"]
warmup = 'load w 1'
figures = [{ name = "rate", pattern = 'server ([0-9]+)', higher_is_better = true },
           { name = "delay", pattern = 'server ([0-9]+)' },
           { name = "generator", pattern = 'load ([0-9]+)' }]
[check]
max_slowdown = 0.1
"""))
    speed = project.pgoloop("compare", 2, 3)["speed"]
    assert (speed["metric"], speed["verdict"], speed["used_build"]) == ("printed", "faster", True)
    assert [(each["name"], each["verdict"], round(each["a_median"]), round(each["b_median"])) for each in speed["figures"]] == [
        ("rate", "faster", 20, 30), ("delay", "slower", 20, 30), ("generator", "unclear", 20, 20)]
    assert "its delay is 50.0% worse" in project.pgoloop("check", 3, "--baseline", 2, status=3).complaint


def test_a_benchmark_that_may_fail_must_end_alike_on_both_sides(project):
    project.with_make().train().path("mark").touch()
    project.configure("[bench]\nallow_failure = true\nbudget = 0.001")
    assert project.pgoloop("compare", "reference", 1, "--bench", APP + "; exit 9")["speed"]["pairs"] > 0
    only_optimized = 'test -e "$PGOLOOP_BUILD/mark" && exit 9; true'
    assert "exited with status 9 on generation 1" in project.pgoloop("compare", "reference", 1, "--bench", only_optimized, status=1).complaint


def test_a_benchmarks_time_leaves_out_all_but_its_command_and_its_cpu_time_has_the_servers(project):
    with_server(project).run()
    project.configure("[bench]" + steps("load s 1", "setup = 'exit 0'\nwarmup = 'load w 100000000'\nmetric = 'cpu'\nwarmup_runs = 0\nbudget = 0.001"))
    idle = project.pgoloop("compare", "reference", 1)["speed"]["b_median"]
    busy = project.pgoloop("compare", "reference", 1, "--bench", "load s 100000000")["speed"]["b_median"]
    assert busy > 5 * idle
