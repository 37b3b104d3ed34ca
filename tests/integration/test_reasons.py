"""Each stage that runs again says why, a dry run says so beforehand, and a build says how far it is."""

import re
import signal

import pytest
from daemon_harness import processes_of
from harness import APP, MAKEFILE, wait_until


def reasons(result):
    return {stage["name"]: stage["why"] for stage in result["stages"] if not stage["reused"]}


@pytest.mark.parametrize("change, arguments, stage, why", [
    ({"work.h": "#define STEP 4\nint work(int);"}, [], "reference", "work.h changed"),
    ({"new.c": ""}, [], "reference", "new.c was added"),
    ({}, ["--set", "inlining.savings_multiplier=9"], "instrument", "inlining.savings_multiplier changed"),
    ({}, ["--set", "layout.function_order='hfsort'"], "optimize", "layout.function_order changed"),
    ({}, ["--set", "build.args=['X=1']"], "reference", "build.args changed"),
    ({}, ["--retrain"], "train", "--retrain was given"),
    ({"n": "20"}, [], "train", "n changed"),
])
def test_a_dry_run_and_then_the_run_name_the_cause(project, change, arguments, stage, why):
    command = APP + " $(cat n)"
    project.with_make({"n": "10"}).train(command)
    project.write(change)
    foreseen = project.train(command, "--dry-run", *arguments)
    assert next(iter(reasons(foreseen).items())) == (stage, why)
    assert project.sql("SELECT count(*) FROM jobs") == [(1,)]

    result = project.train(command, *arguments)
    assert reasons(result)[stage] == why
    assert re.search(rf"^{stage} +started  {why}$", result.stderr, re.M)


def test_a_new_profile_is_named(project):
    project.with_make().train(APP + " 1")
    assert reasons(project.train(APP + " 2"))["optimize"] == "the profile changed"


def test_a_variable_is_named(project):
    project.with_make().train()
    project.env["CPPFLAGS"] = "-DX"
    assert reasons(project.train(APP, "--dry-run"))["instrument"] == "$CPPFLAGS changed"


@pytest.mark.parametrize("arguments", [
    ["--recipe", "cs-instr", "--set", "bolt.enabled=true", "--set", "strip=true"],
    ["--recipe", "no-loader-inline", "--set", "sampling.min_density=0"],
    ["--recipe", "csspgo", "--set", "sampling.min_density=0", "--set", "record_inlines=false"],
], ids=["counts", "flattened", "preinlined"])
def test_a_first_dry_run_lists_the_stages_of_the_run_and_makes_no_store(project, arguments):
    arguments = ["--train", APP + " 9000000", "--train", APP + " 8000000", *arguments]
    foreseen = project.with_make().run("--dry-run", *arguments)
    assert not project.store.exists()
    assert foreseen.ran == project.run(*arguments).ran
    assert project.run("--dry-run", *arguments).ran == []


def test_a_dry_run_looks_past_a_profile_that_has_to_be_imported(project):
    project.with_make().train()
    assert project.run("--dry-run", "--profile", 1).ran == project.run("--profile", 1).ran == ["import", "staleness"]


def test_another_terminal_sees_how_far_a_build_is(project, tmp_path):
    # The time left is known only once two compiles were seen to end at different times.
    compile_stall, link_stall = tmp_path / "compile", tmp_path / "link"
    wait = "\twhile test -e {}; do sleep 0.05; done\n".format
    makefile = MAKEFILE.replace("\t$(CC)", wait(link_stall) + "\t$(CC)") + f"work.o: work.c\n{wait(compile_stall)}\t$(CC) $(CFLAGS) -c $<\n"
    project.with_make({"Makefile": makefile}).train()
    compile_stall.touch()
    link_stall.touch()
    process = project.start("run", "--recipe", "baseline")
    wait_until(lambda: len(project.pgoloop("list")["generations"]) == 2)

    def progress():
        return project.pgoloop("show", 2).get("progress", {}).get("message", "")

    wait_until(lambda: progress() == "1 of 3 compiles and links")
    compile_stall.unlink()
    wait_until(lambda: progress().startswith("2 of 3 compiles and links, about"))
    link_stall.unlink()
    process.communicate()
    assert "progress" not in project.pgoloop("show", 2)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_build_leaves_no_tree_and_its_compiles_count(project, tmp_path, how):
    stall, waiting = tmp_path / "stall", tmp_path / "waiting"
    stall.touch()
    project.with_make({"Makefile": MAKEFILE.replace("\t$(CC)", f"\ttouch {waiting}; while test -e {stall}; do sleep 0.05; done\n\t$(CC)")})
    process = project.start("run", "--recipe", "baseline")
    wait_until(waiting.exists)
    process.send_signal(how)
    process.communicate()
    wait_until(lambda: not processes_of(project))
    stall.unlink()
    assert "2 compiles (0 parsed, 2 reused)" in project.run("--recipe", "baseline").stderr
    assert [path.name for path in (project.store / "stages/1").iterdir()] == ["log"]


def test_a_log_is_held_to_its_limit(project):
    project.with_make().train(f"echo first; yes 0123456789012345678901234567890123456789 | head -c 150000000; {APP}; echo last")
    log = project.text("logs", "--stage", "train")[0]
    assert len(log) < 70_000_000
    assert "first" in log[:1000]
    assert log.rstrip().endswith("last")


def test_identical_copies_count_once_and_the_trained_program_leads(project):
    project.with_make({"tool.c": "int main() {}", "Makefile": "all: aaa app\naaa: tool.c\n\t$(CC) -O2 $< -o $@\n" + MAKEFILE}).train()
    project.edit("Makefile", "$(LDLIBS)", "&& cp app alias")
    summary = project.text("run", "--train", APP)[0].splitlines()
    assert re.search(r"/app .*; 1 identical copy$", summary[1])
    assert "/aaa " in summary[2]
    assert project.pgoloop("compare", 1, 2)["size"]["growth"] == 0
