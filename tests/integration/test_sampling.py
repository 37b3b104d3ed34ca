"""The sampling recipes, from the probed build to the optimized one."""

import collections
import re

import pytest
from harness import APP, MAKEFILE, output_of
from sampled_project import FILES, calls_counted, recorded, sample


def text_of(result, clang="clang-22"):
    return output_of(clang.replace("clang", "llvm-profdata"), "merge", "--sample", "--text", result["profile"], "-o", "-")


@pytest.mark.parametrize("recipe", ["csspgo", "csspgo-flat"])
def test_the_compiler_honours_the_preinliner(project, clang, recipe):
    project.with_make(FILES).edit("Makefile", "-O2", "-O2\nLDFLAGS = -Rpass=inline")
    result = sample(project, "--clang", clang, "--set", "record_inlines=false", recipe=recipe)
    assert result["profile_kind"] == "probe" and result["audit"]["status"] == "passed"
    text = text_of(result, clang)
    assert (" @ common]" in text) == (recipe == "csspgo-flat") and re.search("!Attributes: [2367]", text)
    log = project.text("logs", result["generation"], "--stage", "optimize")[0]
    assert [line for line in log.splitlines() if "'common' inlined into" in line and "preinliner" in line]
    common, rare = (calls_counted(project, result, name) for name in ("common", "rare"))
    assert common / rare == pytest.approx(3, rel=0.1)


def test_autofdo_gives_a_line_profile(project, clang):
    result = sample(project, "--clang", clang, recipe="autofdo")
    assert [result["options"]["sampling"][key] for key in ("max_runs", "max_time")] == [10, 60]
    assert result["profile_kind"] == "line" and "[" not in text_of(result, clang)
    assert project.counts(result)["rare"] > 0
    assert "-fpseudo-probe-for-profiling" not in result["flags"]["prelink"]
    assert "-fprofile-sample-use=" + result["profile"] in project.commands(result, "link")[0]


def test_the_second_round_samples_an_optimized_build_and_all_is_reused(project):
    result = project.with_make(FILES).train(APP, "--recipe", "csspgo")
    first = ["probe", "sample", "profgen", "merge", "preinline"]
    assert result.ran[1:12] == first + [name + "-2" for name in first] + ["optimize"]
    second_probe = " ".join(project.commands(result, "compile", "probe-2")[0])
    assert "-fprofile-sample-use=" in second_probe and "-fno-omit-frame-pointer" in second_probe
    assert "-fno-omit-frame-pointer" not in result["flags"]["prelink"]
    again = project.train(APP, "--recipe", "csspgo")
    assert again.ran == [] and again["generation"] == result["generation"] and again["sampling"] == result["sampling"]


def test_contexts_are_duplicated_into_base_profiles_unless_told_not_to(project):
    assert not re.search("!Attributes: [67]", text_of(sample(project, "--set", "sampling.duplicate_contexts=false")))
    duplicated = sample(project)
    assert duplicated.ran[0] == "preinline" and re.search("!Attributes: [67]", text_of(duplicated))
    common, rare = (calls_counted(project, duplicated, name) for name in ("common", "rare"))
    assert common / rare == pytest.approx(3, rel=0.1)


def test_a_short_workload_is_repeated_or_called_thin(project):
    thin = sample(project, "--set", "sampling.max_runs=1", command=APP + " 500000")
    assert "are thin after 1 run" in thin.notes and not thin["sampling"][0]["dense"]
    [report] = sample(project, "--set", "sampling.max_runs=200", command=APP + " 500000")["sampling"]
    assert report["runs"] > 1 and report["dense"]


def test_repeating_a_workload_does_not_add_to_its_weight(project):
    project.with_make({"main.c": """
        #include <stdlib.h>
        #define SPIN(name) __attribute__((noinline)) void name(void) { for (volatile int i = 0; i < 8; ++i) {} }
        SPIN(brief)
        SPIN(lengthy)
        int main(int argc, char** argv) {
          for (int i = atoi(argv[1]); i > 0; --i) argc > 2 ? lengthy() : brief();
        }
        """}).configure(f"""
        recipe = "csspgo"
        sampling = {{ rounds = 1, max_runs = 100 }}
        [[train]]
        command = '{APP} 1000000'
        [[train]]
        command = '{APP} 20000000 long'
        """)
    result = project.run()
    assert result["sampling"][0]["runs"] > result["sampling"][1]["runs"]
    # The truth is 20. Without the correction it would be near 1.
    assert 5 < calls_counted(project, result, "lengthy") / calls_counted(project, result, "brief") < 80


def test_two_pie_processes_a_library_and_a_link_all_appear(project):
    spin = "__attribute__((noinline)) void {}(void) {{ for (volatile int i = 0; i < 30000000; ++i) {{}} }}\n"
    project.write({
        "lib.c": spin.format("in_library"),
        "main.c": spin.format("left") + spin.format("right") +
                  "void in_library(void);\nint main(int n, char** v) { n > 1 ? left() : right(); in_library(); }\n",
        "idle.c": "int main(void) {}\n",
        "Makefile": "all: app idle\nlibx.so: lib.c\n\t$(CC) -O2 -fPIC -shared -o $@ $^\n"
                    "app: main.c libx.so\n\t$(CC) -O2 -fPIE -pie -o $@ main.c -L. -lx '-Wl,-rpath,$$ORIGIN'\n",
    })
    link = project.root.parent / "other-name"
    result = sample(project, command=f"ln -sf {APP} {link}; {link} left & {APP}; wait")
    assert all(project.counts(result)[name] > 0 for name in ("left", "right", "in_library"))
    assert {entry["path"]: entry["ran"] for entry in result["reach"]} == {"app": True, "libx.so": True, "idle": False}


def test_a_server_is_sampled_until_it_is_stopped(project):
    project.with_make(FILES).configure(f"""
        recipe = "autofdo"
        [[train]]
        server = '{APP} 2000000000'
        command = "sleep 0.5"
        """)
    result = project.run()
    assert project.counts(result)["rare"] > 0 and "killed" not in result.notes


def test_a_workload_without_samples_is_refused_and_the_last_profile_stays(project):
    good = sample(project)
    assert "ran none of the programs" in sample(project, command="true", status=3).complaint
    assert "got no samples" in sample(project, "--set", "sampling.rate=1", command=APP + " 1", status=3).complaint
    assert project.pgoloop("show", "latest")["profile"] == good["profile"]


def test_a_missing_sampler_is_known_before_the_first_build(project):
    project.with_make(FILES).write({"../bin/perf": "#!/bin/sh\necho 'no branch stack sampling' >&2; exit 1\n"})
    project.env["PATH"] = f"{project.root.parent / 'bin'}:{project.env['PATH']}"
    refused = sample(project, "--set", 'sampling.collector="hardware"', status=2)
    assert "no branch stack sampling" in refused.complaint and '"software"' in refused.complaint
    assert not project.store.exists()


def test_forbidden_ptrace_is_known_before_the_first_build(project):
    project.with_make(FILES).write({"../deny.c": """
        #include <errno.h>
        long ptrace() { errno = EPERM; return -1; }
        """}).shell("clang-22 -shared -fPIC ../deny.c -o ../deny.so")
    project.env["LD_PRELOAD"] = str(project.root.parent / "deny.so")
    refused = sample(project, "--set", 'sampling.collector="software"', status=2)
    assert "ptrace is refused" in refused.complaint and "--recipe instr" in refused.complaint
    assert not project.store.exists()


@pytest.mark.parametrize("setting, cause", [
    ("sampling.rounds=0", "rounds"),
    ('sampling.collector="lbr"', "hardware"),
    ('sampling.profgen_options=["--no-such"]', "--no-such"),
])
def test_a_bad_setting_is_refused_before_the_first_build(project, setting, cause):
    assert cause in sample(project, "--set", setting, status=2).complaint
    assert not project.store.exists()


def test_a_chain_of_hot_calls_across_modules_is_inlined_with_imports_kept_short(project, clang):
    steps = "".join(f"x = (x ^ (x >> {3 + line % 5})) * {2 * line + 3}u;" for line in range(12))
    project.with_make({
        "Makefile": MAKEFILE.replace("work.o", "work.o first.o second.o third.o"),
        "work.c": "unsigned first(unsigned);\nint work(int x) { return first(x) + 1; }\n",
        "first.c": f"unsigned second(unsigned);\nunsigned first(unsigned x) {{ {steps} return second(x) + 1; }}\n",
        "second.c": f"unsigned third(unsigned);\nunsigned second(unsigned x) {{ {steps} return third(x) + 1; }}\n",
        "third.c": f"unsigned third(unsigned x) {{ {steps} return x; }}\n"})
    result = sample(project, "--clang", clang, command=f"{APP} 5000000")
    preinliner = result["inlines"]["preinliner"]
    assert preinliner["done"] == preinliner["asked"] >= 2
    code = output_of("llvm-objdump-22", "--disassemble-symbols=main", result.path())
    assert "mul" in code and not re.search("<(work|first|second|third)>", code)
    own = project.run("--clang", clang, "--profile", result["generation"], "--llvm-option=-import-instr-evolution-factor=0.5")
    factors = [[word.split("=")[1] for word in each["flags"]["postlink"] if "evolution" in word] for each in (result, own)]
    assert factors == [["0.1"], ["0.5"]]


def test_folding_contexts_loses_no_count(project, clang):
    project.with_make(FILES).edit("work.c", "unsigned common", "__attribute__((noinline)) unsigned common")
    built = sample(project, "--clang", clang, "--set", "sampling.keep_frame_pointers=true", "--set", "inlining.static_thresholds=true",
                   recipe="no-loader-inline")
    project.pgoloop("record", "-o", "../trace", "--rate", 5000, "--", built.path())
    profiles = {}
    for limit in (0, 1, 5000):
        project.configure(f"[toolchain]\nclang = '{clang}'\n[sampling]\nmax_contexts = {limit}\n")
        generation = project.pgoloop("profile", "import", "../trace", "--binary", built.path())["generation"]
        rows = project.sql("SELECT function, context, total FROM profile_functions WHERE generation = ? AND total > 500", generation)
        profiles[limit] = {(function, context): total for function, context, total in rows}
    assert profiles[5000] == pytest.approx(profiles[0], rel=0.02) and len(profiles[0]) >= 3
    assert profiles[1].keys() != profiles[0].keys() and sum(profiles[1].values()) == pytest.approx(sum(profiles[0].values()), rel=0.02)


@pytest.mark.parametrize("limit", [0, 5000])
def test_early_samples_without_stacks_do_not_cost_the_later_ones_their_contexts(project, limit):
    lines = recorded(project)[1].decode().splitlines(keepends=True)
    early = len(lines) // 3
    (project.root / "mixed.txt").write_text("".join([line for line in lines[:early] if not line.startswith("\t")] + lines[early:]))
    project.configure(f"[sampling]\nmax_contexts = {limit}\n")
    generation = project.pgoloop("profile", "import", "mixed.txt", "--binary", project.pgoloop("show").path())["generation"]
    contexts = project.sql("SELECT context FROM profile_functions WHERE generation = ? AND function = 'rare'", generation)
    assert any("main" in (context or "") for context, in contexts)


def test_shards_add_up_to_what_one_run_of_profgen_counts(project):
    """Three levels of 16 functions give 4,096 contexts, with some twenty stretches of code in each."""
    branches = "if ((seed = seed * 1664525 + 1013904223) >> 31) sink = 1; " * 10
    source = "unsigned seed; volatile int sink;\n"
    for level in range(4):
        calls = "".join(f"case {i}: f{level - 1}_{i}(); break; " for i in range(16)) if level else ""
        names = [f"f{level}_{i}" for i in range(16)] if level < 3 else ["top"]
        source += "".join(f"__attribute__((noinline, disable_tail_calls)) void {name}(void) {{ {branches} switch (seed >> 20 & 15) {{ {calls} }} }}\n" for name in names)
    project.write({"Makefile": "CFLAGS = -O2\napp: app.c\n", "app.c": source + "int main(void) { for (int i = 0; i < 3000000; ++i) top(); }\n"})
    options = ("--set", "sampling.rate=20000", "--set", "sampling.max_runs=1", "--set", "record_inlines=false")
    totals = []
    for limit in (10000, 0):
        result = sample(project, *options, "--set", f"sampling.max_contexts={limit}")
        project.pgoloop("profile", "export", "--flat", "--text", "-o", "flat.txt")
        totals.append(collections.Counter())
        for name, total in re.findall(r"(\w+)\]:(\d+):", (project.root / "flat.txt").read_text()):
            totals[-1][name] += int(total)
    assert "sample" not in result.ran and re.search(r"in [2-9] shards", project.text("logs", 1, "--stage", "profgen")[0])
    assert len(totals[0]) >= 49 and all(totals[0][name] == pytest.approx(total, rel=0.02) for name, total in totals[1].items() if name != "main")


def test_a_branch_that_would_become_a_conditional_move_gets_its_true_odds(project, clang):
    project.with_make({"work.c": """
        static int triple(int x) { return 3 * x; }
        __attribute__((noinline)) int work(int x) { return x % 16 == 0 ? triple(x) : x + 7; }
        """})
    shares = []
    for keeps in ("true", "false"):
        result = sample(project, "--clang", clang, "--set", f"sampling.keep_branches={keeps}", command=f"{APP} 20000000")
        query = "SELECT counter, sum(count) FROM profile_counts WHERE generation = ? AND function = 'work' AND NOT context_sensitive GROUP BY 1"
        counts = dict(project.sql(query, result["generation"]))
        shares.append(counts.get("2", 0) / counts["1"])
        assert not any("speculation" in word for word in result["flags"]["prelink"])
    assert shares[0] == pytest.approx(1 / 16, rel=0.2) and shares[1] != pytest.approx(1 / 16, rel=0.5)
