"""One set of options reaches both phases, and has its effect there."""

import re

import pytest
from harness import APP, MAKEFILE, stripped
from inlining_project import FILES, heavy, printed_remarks
from test_audit import FILES as AUDIT_FILES

SAMPLED = ("--profile", "line.prof")


@pytest.mark.parametrize("option, expected", [
    ("-sample-profile-inline-siz", "did you mean '-sample-profile-inline-size'?"),
    ("--inline-treshold=3", "did you mean '-inline-threshold'?"),
    ("-inline-threshold=high", "'high' value invalid"),
    ("-inline-threshold", "needs a value"),
    ("-cgscc-inline-replay-scope=Galaxy", "Galaxy"),
])
def test_a_bad_option_is_refused_before_any_build(project, clang, option, expected):
    project.with_make().configure(f"[llvm]\noptions = ['-hot-callsite-threshold=5', '{option}']")
    complaint = project.train(APP, "--clang", clang, status=2).complaint
    assert "pgoloop.toml:2" in complaint and expected in complaint
    assert not project.store.exists()


def test_an_option_takes_effect_in_postlink(project, clang):
    project.write(FILES)
    for threshold, verdict in ((100, "not inlined into"), (8000, "' inlined into")):
        result = project.run("--recipe", "baseline", "--clang", clang, f"--llvm-option=-inline-threshold={threshold}",
                             "--llvm-option=-import-instr-limit=1000")
        _, postlink = printed_remarks(project, result, "remote")
        # A callee of one block gets half as much again.
        assert verdict in postlink[0] and f"threshold={threshold * 3 // 2})" in postlink[0]


def test_what_the_driver_adds_to_the_compile_reaches_the_link(project, clang):
    result = project.write(FILES).run(*SAMPLED, "--clang", clang)
    assert result["audit"]["mismatches"] == []
    assert ("-sample-profile-use-profi" in result["flags"]["postlink"]) == (clang == "clang-22")


def test_options_are_repeated_for_distributed_backends(project):
    project.write({**FILES, "distribute": AUDIT_FILES["distribute"]}).env["LDFLAGS"] = "-fthinlto-distributor=./distribute"
    calls = {}
    for threshold in (100, 7777):
        result = project.run("--recipe", "baseline", f"--llvm-option=-inline-threshold={threshold}", "--llvm-option=-import-instr-limit=1000")
        calls[threshold] = project.shell(f"llvm-objdump-22 --disassemble-symbols=main '{result.path()}'").count("<remote>")
    assert calls[100] > 0 and calls[7777] == 0


def test_no_loader_inline_leaves_merged_counts_and_no_loader_inlining(project, clang):
    def loader_inlined(result):
        lines = [line for callee in ("local", "remote") for phase in printed_remarks(project, result, callee) for line in phase]
        return sum("to match profiling context" in line for line in lines)

    assert loader_inlined(project.write(FILES).run(*SAMPLED, "--clang", clang)) == 2
    result = project.run(*SAMPLED, "--clang", clang, "--recipe", "no-loader-inline")
    assert loader_inlined(result) == 0
    for module in ("main", "remote"):
        text = project.shell(f"llvm-dis-22 -o - '{result.path(module + '.o')}'")
        name = "local" if module == "main" else "remote"
        node = re.search(rf"^define .*@{name}\(.*!prof (!\d+)", text, re.M)[1]
        assert 100_010 <= int(re.search(rf'^{node} = .*"function_entry_count", i64 (\d+)', text, re.M)[1]) <= 100_011
    assert "CGSCC inliner still inlines" in result.notes
    assert "threshold=4500" in printed_remarks(project, result, "local")[1][0]

    static = project.run(*SAMPLED, "--clang", clang, "--recipe", "no-loader-inline", "--set", "inlining.static_thresholds=true")
    plain = project.run("--recipe", "baseline", "--clang", clang)
    verdicts = [re.search(r"'local' .*?\)", printed_remarks(project, each, "local")[1][0])[0] for each in (static, plain)]
    assert verdicts[0] == verdicts[1] and "not inlined" in verdicts[0]


def test_cost_benefit_flips_a_call_site_with_an_instrumented_profile(project, clang):
    project.write(FILES).edit("main.c", heavy("local"), heavy("local", 60))

    def verdict(*settings):
        result = project.train(APP, "--clang", clang, *(f"--set=inlining.{setting}" for setting in settings))
        return printed_remarks(project, result, "local")[0][-1]

    assert "cost over benefit" in verdict("cost_benefit=true")
    assert "' inlined into" in verdict("cost_benefit=true", "savings_multiplier=100000")
    assert re.search(r"' inlined into .*threshold=4500", verdict("cost_benefit=false"))


def test_cost_benefit_flips_a_call_site_with_a_sample_profile(project, clang):
    project.write(FILES).edit("main.c", heavy("local"), heavy("local", 60))
    args = (*SAMPLED, "--clang", clang, "--recipe", "no-loader-inline")
    assert "' inlined into" in printed_remarks(project, project.run(*args), "local")[1][0]
    result = project.run(*args, "--set", "inlining.cost_benefit=true")
    assert "cost over benefit" in printed_remarks(project, result, "local")[1][0]
    assert "only what postlink's CGSCC inliner" in result.notes


def test_settings_that_cannot_take_effect_get_a_note(project):
    project.write(FILES).configure("[inlining]\ncost_benefit = true\n[layout]\nsplit_functions = true")
    assert project.run("--recipe", "baseline").notes.count("no effect without a profile") == 2
    project.configure("[inlining]\nsavings_multiplier = 9")
    assert "savings_multiplier has no effect" in project.run(*SAMPLED).notes
    assert project.train().notes == ""


def test_function_splitting_moves_cold_blocks(project, clang):
    project.write(FILES).edit("main.c", "sum = local(sum);", "if (argc > sum + 9) sum = local(local(sum));")
    whole = project.train(APP, "--clang", clang)["outputs"][0]["sections"]
    split = project.train(APP, "--clang", clang, "--set", "layout.split_functions=true")["outputs"][0]["sections"]
    assert whole["text_split"] == 0 < split["text_split"] and split["text_hot"] < whole["text_hot"]


@pytest.mark.parametrize("named_by", ["pgoloop", "project"])
def test_caches_notice_the_content_of_a_file_that_an_option_names(project, tmp_path, named_by):
    option = f"-cgscc-inline-replay={tmp_path}/replay"
    project.write(FILES).env["CCACHE_DIR"] = str(tmp_path / "ccache")
    project.configure("recipe = 'baseline'\nrecord_inlines = false\n[build]\nccache = true\n[llvm]\noptions = ['-import-instr-limit=1000']")
    project.edit("Makefile", "-O2", "-O2 -gline-tables-only")
    if named_by == "project":
        project.edit("Makefile", "-O2", f"-O2 -mllvm {option} -Wl,-mllvm,{option}")
    args = [f"--llvm-option={option}"] if named_by == "pgoloop" else []

    def calls(inlined, line):
        (tmp_path / "replay").write_text(f"x: '{inlined}' inlined into 'main' at callsite main:{line}:11;\n" if inlined else "")
        main = project.shell(f"llvm-objdump-22 --disassemble-symbols=main '{project.run(*args).path()}'")
        return set(re.findall(r"<(local|remote)>", main))

    assert calls(None, 0) == {"local", "remote"}
    assert calls("remote", 4) == {"local"}
    assert calls("local", 3) == {"remote"}


def test_the_thinlto_cache_notices_flags_that_lld_leaves_out_of_its_key(project, tmp_path):
    project.with_make().configure("recipe = 'baseline'\nrecord_inlines = false")
    before = project.run()
    project.write({"Makefile": "LDFLAGS = -Wl,-plugin-opt=-align-all-functions=10\n" + MAKEFILE})
    warm = stripped(project.run().path())
    assert warm == stripped(project.copy_to(tmp_path / "cold").run().path()) != stripped(before.path())
