"""pgoloop.toml, recipes and the command line, typed well and badly."""

import re
import tomllib

import pytest
from harness import APP

TRAIN = f"[[train]]\ncommand = '{APP}'\n"


@pytest.mark.parametrize("text, expected", [
    ("\n[build]\ntargts = ['app']", ["pgoloop.toml:3:", "unknown key 'targts' in [build]", "did you mean 'targets'?"]),
    ("[biuld]", ["pgoloop.toml:1:", "did you mean 'build'?"]),
    ("[[train]]\ncomand = 'x'", ["pgoloop.toml:2:", "did you mean 'command'?"]),
    (TRAIN + "recipe = 'instr'", ["pgoloop.toml:3:", "above the first [table]"]),
    (TRAIN + "weight = 'high'", ["pgoloop.toml:3:", "must be a number", "string"]),
    (TRAIN + "weight = 0", ["pgoloop.toml:3:", "out of range"]),
    (TRAIN + "weight = nan", ["pgoloop.toml:3:", "out of range"]),
    (TRAIN + "timeout = '5 moons'", ["pgoloop.toml:3:", "not a duration"]),
    (TRAIN + "inputs = ['gone.txt']", ["pgoloop.toml:3:", "'gone.txt' matches no file"]),
    (TRAIN + "ready = 'true'", ["pgoloop.toml:3:", "'server' is not"]),
    ("[[train]]\nweight = 2", ["pgoloop.toml:1:", "has no command"]),
    ("[build]\nargs = '-DX=1'", ["pgoloop.toml:2:", "a list of strings"]),
    ("[build]\nargs = [\n  'a',\n  3,\n]", ["pgoloop.toml:4:", "integer"]),
    ("[build]\nsystem = 'cmak'", ["pgoloop.toml:2:", "did you mean 'cmake'?"]),
    ("[build]\nsource = '..'", ["not a folder in the project"]),
    ("recipe = 'inst'", ["pgoloop.toml:1:", "did you mean 'instr'?"]),
    ("\nrecipe = “instr”", ["pgoloop.toml:2:", "typographic"]),
    ("[llvm]\noptions = ['-a -b']", ["pgoloop.toml:2:", "not one LLVM option"]),
    (TRAIN + "[toolchain]\nclang = 'gcc'", ["is not a clang"]),
    ("", ["needs a workload", "--train"]),
    ("#\n" * 200_000, ["over the limit of 256.0 KiB"]),
    ("a." * 100_000 + "a = 1", ["dots"]),
], ids=lambda value: str(value)[:30])
def test_bad_configuration_names_its_place_and_cause(project, text, expected):
    (project.with_make().root / "pgoloop.toml").write_text(text)
    complaint = project.run(status=2).complaint
    for part in expected:
        assert part in complaint
    assert not project.store.exists()


def test_a_file_saved_on_windows_means_the_same(project):
    text = f"[[train]]\ncommand = '''\n{APP} 5\n{APP} 6\n'''\n"
    clean = project.with_make().configure(text).run()
    (project.root / "pgoloop.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert project.run()["generation"] == clean["generation"]
    (project.root / "pgoloop.toml").write_bytes(text.encode("utf-16"))
    assert "UTF-8" in project.run(status=2).complaint


def test_a_recipe_extends_a_shipped_one_and_the_configuration_overrides_it(project):
    project.with_make({"recipes/mine.toml": """
        extends = "instr"
        [llvm]
        options = ["-inline-threshold=111", "-hot-callsite-threshold=222"]
        [instrument]
        atomic = true
        """}).configure("recipe = 'recipes/mine.toml'\n[llvm]\noptions = ['--inline-threshold=333']")
    result = project.train()
    assert result["recipe"] == "mine" and result["options"]["instrument"]["atomic"]
    for kind in ("compile", "link"):
        argv = project.commands(result, kind)[0]
        assert [word for word in argv if "threshold" in word] == ["-hot-callsite-threshold=222", "-inline-threshold=333"]


@pytest.mark.parametrize("text, expected", [
    ("extends = 'mine.toml'", "mine.toml:1: the recipe 'mine.toml' extends itself"),
    ("\nextends = 'cs-inst'", "mine.toml:2: there is no recipe"),
    ("stages = ['instrument', 'trian']", "did you mean 'train'"),
    ("stages = ['instrument', 'optimize']", "'optimize' cannot come after instrument"),
    ("stages = ['instrument', 'train']", "do not end with"),
    ("description = 'x'", "has no stages"),
])
def test_bad_recipes(project, text, expected):
    (project.with_make().root / "mine.toml").write_text(text)
    assert expected in project.train(APP, "--recipe", "mine.toml", status=2).complaint


def test_init_writes_a_file_that_works_with_every_example_in_it(project):
    command = APP + """ 5 "it's" '\\n'"""
    project.with_make().pgoloop("init", "--train", command)
    file = project.root / "pgoloop.toml"
    assert tomllib.loads(file.read_text())["train"] == [{"command": command}]
    assert project.counts(project.run())["work"] == 5
    assert "--force" in project.pgoloop("init", status=2).complaint

    file.write_text(re.sub(r"^# (\w+ = )", r"\1", file.read_text(), flags=re.M))
    project.write({"subfolder/Makefile": ""})
    assert {check["status"] for check in project.pgoloop("doctor")["checks"]} <= {"ok", "missing"}


def test_doctor_names_what_is_missing(project, tmp_path):
    # A clang whose installation has nothing else in it.
    project.write({"../llvm/bin/clang": f"""#!/bin/sh
exec clang-22 -resource-dir {tmp_path}/llvm/lib/clang/22 "$@"
"""})
    report = project.pgoloop("doctor", "--clang", tmp_path / "llvm/bin/clang", status=2)
    hints = {check["name"]: check["hint"] for check in report["checks"] if check["status"] == "broken"}
    assert "lld-22" in hints["ld.lld"] and "libclang-rt-22-dev" in hints["instrumented PGO"]


@pytest.mark.parametrize("args, expected", [
    (["rnu"], "did you mean 'run'"),
    (["run", "--trian", "x"], "did you mean '--train'"),
    (["run", "--train"], "--train"),
    (["profile"], "needs a command"),
    ([], "needs a command"),
    (["-C", "nowhere", "list"], "nowhere"),
    (["run", "--train", "x"], "found no CMakeLists.txt"),
    (["show"], "no store"),
])
def test_bad_usage(project, args, expected):
    assert expected in project.pgoloop(*args, status=2).complaint


def test_every_command_has_help_with_an_example(project):
    def check(*path):
        text, _ = project.text(*path, "--help")
        assert f"Example:\n  pgoloop {' '.join(path)}" in text and text.endswith("\n")
        for name in re.findall(r"^  (\w+)  ", text.partition("Subcommands:")[2].partition("\n\n")[0], re.M):
            yield from check(*path, name)
        yield path

    assert {("run",), ("profile", "merge")} <= set(check())
