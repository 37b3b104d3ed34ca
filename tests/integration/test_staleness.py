"""One figure for how much of a given profile no longer fits."""

import pytest
from harness import APP, SOURCES
from sampled_project import FILES, ONE_ROUND

GATE = ("--profile", "1", "--set", "check.max_stale=0.05")


@pytest.mark.parametrize("recipe", ["instr", "csspgo", "autofdo"])
def test_cold_edits_pass_a_gate_and_hot_edits_fail_it(project, recipe):
    project.with_make(FILES).train(APP, "--recipe", recipe, *ONE_ROUND)
    assert project.run(*GATE)["staleness"]["share"] == 0

    project.edit("work.c", "return x + 1;", "while (table[x & 63] > x) x *= rare(x);\n  return x + 1;")
    assert project.run(*GATE)["staleness"]["share"] < 0.01

    project.edit("main.c", "  if (i % 4 == 0)", "  while (table[i & 63] > 99) x = cold(x);\n\n\n  if (i % 4 == 0)")
    failed = project.run(*GATE, status=3)
    assert failed["staleness"]["share"] > 0.05 and "max_stale" in failed.complaint
    assert any("step" in entry["function"] or "main" in entry["function"] for entry in failed["staleness"]["worst"])
    assert project.run("--profile", "1").notes.count("no longer matches") == 1


@pytest.mark.parametrize("more", [(), ("--llvm-option=-report-profile-staleness",)])
def test_the_salvaged_share_counts_each_function_once(project, clang, more):
    # The call of work(), with 3,000 of all 12,000 samples, is really on line 2 of main().
    project.with_make().write({"moved.prof": "main:9000:1\n 1: 6000\n 7: 3000 work:3000\nwork:3000:3000\n 0: 3000\n"})
    result = project.run("--profile", "moved.prof", "--clang", clang, "--llvm-option=-salvage-stale-profile", *more)
    assert (result["staleness"]["share"], result["staleness"]["salvaged_share"]) == (0.75, 0.25)
    assert "-report-profile-staleness" not in result["flags"]["postlink"]


def test_another_programs_profile_is_bad_input(project):
    project.with_make(FILES).train()
    assert "another program's" in project.write(SOURCES).run("--profile", "1", status=2).complaint
    assert project.pgoloop("show", "latest")["generation"] == 1
