"""From two builds to the change that made one of them slower or wrong."""

import json
import subprocess
from pathlib import Path

import pytest
from harness import APP, output_of, wait_until
from planted_causes import Planted, bit, costing


def fixed(project, result):
    """Builds as the fix says, from BAD's own training."""
    return project.run("--profile", "bad", *(word for each in result["fix"]["set"] for word in ("--set", each)))


def cost_of(case, generation):
    return subprocess.check_output(case.judge[-1], shell=True, env={"PGOLOOP_BUILD": generation["build_dir"], "PATH": "/usr/bin"}, text=True)


def contents_of(project):
    return (sorted(project.store.glob("stages/*")), sorted(project.store.glob("objects/*")), project.sql("SELECT * FROM generations"),
            [project.sql(f"SELECT count(*) FROM {table}") for table in ("profile", "inline_decision")])


def test_counts_are_narrowed_to_a_call_through_a_kill_and_leave_nothing_behind(project):
    planted = Planted(project, "instr", 1)
    before = contents_of(project)
    case = planted.cases["a lost inline"]
    with project.start("bisect", "good", "bad", *case.judge) as killed:
        next(line for line in killed.stderr if line.startswith("try 3"))
        killed.kill()
    wait_until(lambda: project.pgoloop("jobs")["jobs"][0]["state"] == "interrupted")
    result = planted.bisect("a lost inline")
    assert planted.outcome_of("a lost inline", result) == "exact" and "try 2 " not in result.stderr
    [culprit] = result["culprits"]
    assert culprit["source_line"] == f"x = {culprit['callee']}(x, 7);" and culprit["site"].startswith(f"kernels.c:{culprit['caller']}:3:")
    assert not culprit["inlined"] and contents_of(project) == before and project.pgoloop("show")["labels"] == ["bad"]
    assert cost_of(case, fixed(project, result)) == "100\n"


@pytest.mark.own_cache
def test_a_replayed_line_rebuilds_only_its_caller_and_gives_the_uncached_code(project):
    Planted(project, "instr", 3)
    inlined = project.sql("SELECT callee, caller, chain FROM inline_decisions WHERE generation = 1 AND outcome = 'inlined' AND phase = 'postlink' AND callee LIKE 'helper%'")
    (first, second), code = [f"'{callee}' will not be inlined into '{caller}' at callsite {chain};\n" for callee, caller, chain in inlined[:2]], {}
    for lines, more in ((first, []), (second, []), (first + "# again", ["--set", "verify=false"]), (second, ["--set", "cache=false"])):
        (project.root.parent / "lines").write_text(lines)
        result = project.run("--profile", "good", "--set", "patch.replay='../lines'", *more)
        assert result["replay"]["applied"] == 1
        assert code.setdefault(lines.split("#")[0], output_of(result.path())) == output_of(result.path())
        if not more:
            compiles = project.sql("SELECT output FROM commands WHERE generation = ? AND stage = 'optimize-2' AND kind = 'compile' AND reused != 'all'", result["generation"])
            assert not any(output.endswith("helpers.o") for (output,) in compiles) and len(compiles) > 0
    assert len(set(code.values())) == 2


def test_a_wrong_result_comes_with_a_report_that_reproduces_it(project, daemon, tmp_path):
    planted = Planted(project, "instr", 2)
    test = planted.cases["a wrong result"].judge
    daemon.start()
    result = project.pgoloop("wait", project.pgoloop("bisect", "reference", "bad", *test, "--detach")["job"])
    assert planted.outcome_of("a wrong result", result) == "exact" and result["fix"]["kind"] == "replay"
    report = Path(result["bug_report"]).rename(tmp_path / "elsewhere")
    project.pgoloop("daemon", "stop")
    project.store.rename(tmp_path / "gone")
    output_of(report / "reproduce.sh")
    assert list(report.glob("*kernels.o")) and output_of(report / "link" / "app") != "0\n"
    assert subprocess.run(test[-1], shell=True, env={"PGOLOOP_BUILD": report / "link"}).returncode == 1


def test_samples_are_narrowed_to_a_function_whose_patch_outlasts_training(project):
    planted = Planted(project, "csspgo", 1)
    result = planted.bisect("a cold function")
    assert planted.outcome_of("a cold function", result) == "exact" and "Inlining is not the cause." in result["findings"]
    assert result["fix"]["kind"] == "profile" and cost_of(planted.cases["a cold function"], fixed(project, result)) == "100\n"


def test_a_setting_is_singled_out_and_equals_get_an_answer_without_a_build(project):
    project.with_make().train(APP, "--label", "good")
    project.train(APP, "--llvm-option=-inline-threshold=300", "--set", "strip=true", "--set", "layout.function_order='none'", "--label", "bad")
    has_symbols = ("--test", f"grep -q symtab {APP}")
    assert project.pgoloop("bisect", "good", "bad", *has_symbols, "--budget", "1ms", status=3)["status"] == "out-of-budget"
    result = project.pgoloop("bisect", "good", "bad", *has_symbols)
    assert [(each["kind"], each["name"]) for each in result["culprits"]] == [("setting", "strip")]
    assert result["fix"]["set"] == ["strip=false"]

    for judge, words in ((costing(bit(40)), "do not differ measurably"), (["--test", "true"], "is not bad"), (["--test", "false"], "is not good")):
        result = project.pgoloop("bisect", "good", "bad", *judge, status=3)
        assert words in result.complaint and (result["status"], result["tries"]) == ("no-difference", 0)
    assert "something to judge" in project.pgoloop("bisect", "good", "bad", status=2).complaint
    assert "are both" in project.pgoloop("bisect", "bad", "latest", *has_symbols, status=2).complaint


def test_a_change_of_source_is_handed_to_git(project, pgoloop_binary):
    commit = "git add -A && git -c user.name=test -c user.email=test@example.com commit -qm "
    project.with_make({".gitignore": ".pgoloop\n"}).shell("git init -q && " + commit + "first")
    project.train(APP, "--label", "good")
    for name, old, new in (("work.h", "STEP 3", "STEP 4"), ("main.c", "int sum", "int  sum")):
        project.edit(name, old, new)
        project.shell(commit + name)
    project.train(APP, "--label", "bad")
    result = project.pgoloop("bisect", "good", "bad", "--test", f"[ $({APP}) = 15250 ]")
    assert [(each["kind"], each["name"]) for each in result["culprits"]] == [("source", "main.c, work.h")]
    project.env["PATH"] += f":{pgoloop_binary.parent}"
    project.shell(result["git_bisect"])
    assert project.shell("git log -1 --format=%s refs/bisect/bad") == "work.h\n"


def test_an_option_that_was_dropped_comes_back_beside_those_that_stay(project):
    keeps = "--llvm-option=-import-instr-limit=150"
    project.with_make().train(APP, keeps, "--llvm-option=-align-all-functions=12", "--label", "good")
    project.train(APP, keeps, "--label", "bad")
    result = project.pgoloop("bisect", "good", "bad", "--test", f"nm {APP} | grep -q '000 T main$'")
    [options] = result["fix"]["set"]
    assert sorted(json.loads(options.removeprefix("llvm.options="))) == ["-align-all-functions=12", "-import-instr-limit=150"]


def test_a_setting_that_reshapes_the_profile_is_blamed_and_not_the_profile(project):
    project.with_make({"main.c": "void idle(void) {}\nint main(void) {}\n", "Makefile": "app: main.c\n\t$(CC) -O2 -rdynamic main.c -o app\n"})
    project.train(APP, "--set", "untrained='speed'", "--label", "good")
    project.train(APP, "--label", "bad")
    result = project.pgoloop("bisect", "good", "bad", "--test", f"! objdump -t {APP} | grep -q 'text.unlikely.* idle$'")
    assert [(each["kind"], each["name"]) for each in result["culprits"]] == [("setting", "untrained")]


def test_a_patch_that_has_changed_since_the_build_is_refused(project):
    patch = project.root.parent / "lines"
    patch.write_text("'work' will not be inlined into 'main' at callsite main:1:1;\n")
    project.with_make().train(APP, "--label", "good")
    project.train(APP, "--set", "patch.replay='../lines'", "--set", "strip=true", "--label", "bad")
    assert "replay" in [each["key"] for each in project.pgoloop("compare", "good", "bad")["settings"]]
    patch.write_text(patch.read_text().replace(":1:1", ":2:1"))
    assert "no longer what" in project.pgoloop("bisect", "good", "bad", "--test", f"grep -q symtab {APP}", status=2).complaint
