"""What a generation brings along to `run --replay` and `exec --profile`."""

import pytest
from harness import APP, MAKEFILE, output_of


@pytest.fixture
def changed_since(project):
    """Generation 1 was built with clang 19 and settings that pgoloop.toml no longer has."""
    project.with_make().configure("build.args = ['CPPFLAGS=-DTHEN']\nllvm.options = ['-inline-threshold=301']\n")
    project.train(APP, "--clang", "clang-19", "--set", "inlining.savings_multiplier=128")
    return project.configure("build.args = ['CPPFLAGS=-DNOW']\nllvm.options = ['-inline-threshold=302']\ntoolchain.clang = 'clang-22'\n")


def test_a_replay_has_the_generations_compiler_and_settings(changed_since):
    replayed = changed_since.run("--replay", 1)
    assert replayed["toolchain"]["version"].startswith("19.")
    assert replayed["options"]["build"]["args"] == ["CPPFLAGS=-DTHEN"]
    assert replayed["options"]["llvm"] == ["-inline-savings-multiplier=128", "-inline-threshold=301"]


def test_the_command_line_wins_over_the_generation(changed_since):
    replayed = changed_since.run("--replay", 1, "--set", "inlining.savings_multiplier=16", "--clang", "clang-22")
    assert [flag for flag in replayed["flags"]["prelink"] if "savings" in flag] == ["-inline-savings-multiplier=16"]
    assert replayed["toolchain"]["version"].startswith("22.")


def test_exec_has_the_generations_compiler_and_options(changed_since):
    changed_since.write({"Makefile": MAKEFILE.replace("-O2", "-O2 -v")})
    printed = changed_since.pgoloop("exec", "--profile", 1, "--", "make").stderr
    assert "clang version 19" in output_of("llvm-readelf-22", "-p", ".comment", changed_since.root / "app")
    assert "-inline-threshold=301" in printed
    assert "-inline-threshold=302" not in printed


def test_a_changed_environment_is_noted_since_it_is_not_stored(project):
    project.with_make().train(APP, "--set", "build.env={TOKEN='secret'}")
    assert "another [build] env" in project.run("--replay", 1).notes


def test_uploads_are_refused_for_a_generation_that_counted(project):
    project.with_make().train()
    assert "--recipe csspgo" in project.run("--replay", 1, "--from-uploads", status=2).complaint
