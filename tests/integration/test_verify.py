"""The reference build, and what holds the optimized build to it."""

import json

import pytest
from harness import APP, output_of
from untidy import APP_RULE, lay_out, optimize

# It sets ODD where crunch.o, which feeds an output, is no longer machine code.
PLANTED = """
all: app libside.so
app: main.o crunch.o
\t$(CC) -o $@ $^
ODD = $(shell head -c4 crunch.o | grep -q ELF || echo 1)
libside.so: side.c app
\t$(CC) -O2 -fPIC -shared -o $@ side.c $(if $(ODD),-I odd {odd},{usual})
\t$(if $(ODD),{odd_step},{usual_step})
"""
SIDE = "int kept(void) { return 1; }\nint other(void) { return 2; }\n"
MAPS = {"one.map": "V1 { global: *; };", "two.map": "V2 { global: *; };", "few.map": "{ global: kept; local: *; };"}


def plant(project, odd="", usual="", odd_step="true", usual_step="true", source=""):
    rules = PLANTED.format(odd=odd, usual=usual, odd_step=odd_step, usual_step=usual_step)
    return lay_out(project, rules, {"side.c": SIDE + source, "odd/odd.h": "", **MAPS})


def only_usually(code):
    return f"#if !__has_include(<odd.h>)\n{code}\n#endif\n"


def only_oddly(code):
    return f"#if __has_include(<odd.h>)\n{code}\n#endif\n"


ENTRY = 'static int %s __attribute__((used, section("table"))) = 1;'
DIFFERENCES = {
    "missing file": ({"usual_step": "ln -s libside.so libside.so.1"}, "file", "libside.so.1"),
    "further file": ({"odd_step": "touch fallback.a"}, "file", "fallback.a"),
    "header": ({"odd_step": "echo 'int little;' >config.h", "usual_step": "echo 'int big;' >config.h"}, "header", "config.h"),
    "empty file": ({"odd_step": "touch table.bin", "usual_step": "echo 1 >table.bin"}, "file", "table.bin"),
    "flag": ({"odd": "-DWIDTH=0", "usual": "-DWIDTH=8"}, "flags", "side.c"),
    "run path": ({"usual": "-Xlinker -rpath=/opt/side"}, "library", "RUNPATH"),
    "missing symbol": ({"source": only_usually("int lost(void) { return 3; }")}, "symbol", "lost"),
    "missing weak symbol": ({"source": only_usually("__attribute__((weak)) int hook(void) { return 3; }")}, "symbol", "hook"),
    "leaked symbol": ({"usual": "-Xlinker --version-script=few.map"}, "symbol", "other"),
    "symbol version": ({"odd": "-Xlinker --version-script=two.map", "usual": "-Xlinker --version-script=one.map"}, "symbol", "kept"),
    "size of data": ({"source": only_usually("int table[4];") + only_oddly("int table[2];")}, "symbol", "table"),
    "missing library": ({"usual": "-lz"}, "library", "libz.so.1"),
    "further library": ({"odd": "-lz"}, "library", "libz.so.1"),
    "soname": ({"odd": "-Xlinker -soname=libodd.so", "usual": "-Xlinker -soname=libside.so"}, "library", "libside.so"),
    "missing section": ({"source": only_usually(ENTRY % "first")}, "section", "table"),
    "entry of a section": ({"source": ENTRY % "first" + "\n" + only_usually(ENTRY % "second")}, "section", "table"),
}


@pytest.mark.parametrize("case", DIFFERENCES)
def test_a_planted_difference_is_caught(project, clang, case):
    planted, kind, name = DIFFERENCES[case]
    result = optimize(plant(project, **planted), clang, status=3)
    assert (kind, name) in [(each["kind"], each["name"]) for each in result["verify"]["differences"]]
    assert name in result.complaint
    assert "likely cause: " in result.complaint


def test_a_difference_can_be_allowed_by_name_and_is_recorded(project):
    plant(project, usual="-lz")
    assert "without -lz" in project.train(status=3).complaint
    assert "libz.so.1" in project.train(APP, "--allow", "libm.so.6", status=3).complaint
    result = project.train(APP, "--allow", "libz.so.1")
    assert result.ran == ["audit"]
    assert [(each["name"], each["allowed"]) for each in project.pgoloop("show")["verify"]["differences"]] == [("libz.so.1", True)]
    assert "allowed: " in result.notes


def test_what_rightly_differs_raises_nothing(project, clang):
    steps = """date '+/* %c %s */' >date.h; echo "/* $$PWD */" >place.h; echo "/* $$$$ */" >seed.h; mktemp made.XXXXXX; sleep 1"""
    lay_out(project, f"all: app libside.so\n{APP_RULE}\t{steps}\nlibside.so: side.cpp\n\t$(CXX) -DSEED=$$$$ -O1 -fPIC -shared -o $@ $<\n",
            {"side.cpp": '#include <map>\n#include <string>\nint side(std::map<std::string, int>& m) { return m["a"]++; }\n'})
    result = optimize(project, clang)
    assert result["verify"]["differences"] == []
    assert "reference-2" in result.ran


@pytest.mark.parametrize("setting", ["verify = false", "[verify]\nenabled = false"])
def test_verify_can_be_turned_off(project, setting):
    result = plant(project, usual="-lz").configure(setting).train()
    assert result.ran == ["instrument", "train", "merge", "optimize", "inlines", "audit"]
    assert result["verify"]["status"] == "skipped"
    assert "has no reference build" in project.pgoloop("compare", "reference", "latest", status=2).complaint


def test_a_reference_that_cannot_be_built_is_reported_and_not_tried_on_every_run(project):
    project.with_make().edit("Makefile", "-O2", "-O2\nLDFLAGS = -fuse-ld=absent")
    result = project.train()
    assert "cannot be verified: error: invalid linker name" in result.notes
    assert result["verify"]["status"] == "skipped"
    assert project.train().ran == []
    project.edit("Makefile", "absent", "bfd")
    assert project.train()["verify"]["status"] == "passed"


def with_tests(project, command):
    return project.with_make().configure(f"[verify]\ncommand = {json.dumps(command)}\n")


def test_tests_that_pass_are_not_run_on_the_reference_or_again(project):
    result = with_tests(project, f'test "$({APP} 2)" = 11').train()
    assert result["verify"]["tests"] == "passed"
    assert result.ran[-2:] == ["verify", "test"]
    assert project.train().ran == []


def test_tests_that_fail_only_when_optimized_refuse_the_generation(project):
    result = with_tests(project, f"! llvm-objdump-22 -h {APP} | grep text.hot").train(status=3)
    assert result["verify"]["tests"] == "failed-on-optimized"
    assert "pass on the reference, but fail on the optimized build" in result.complaint


def test_tests_that_fail_on_both_are_the_projects_fault(project):
    result = with_tests(project, f"{APP}; echo error: wrong $((1 + 1)); false").train(status=1)
    assert result["verify"]["tests"] == "failed-on-both"
    assert "fail on the reference too" in result.complaint
    assert "wrong 2" in result.complaint


def test_tests_can_build_on_the_optimized_objects_but_not_replace_an_output(project):
    with_tests(project, 'make -C "$PGOLOOP_BUILD" check').write({"unit.c": "int work(int);\nint main(void) { return work(1) != 4; }"})
    project.edit("Makefile", "app:", "app:\ncheck: unit.o work.o\n\t$(CC) -o unit $^ && ./unit && ./app\n\trm app; touch app\napp:")
    result = project.train()
    assert result["verify"]["tests"] == "passed"
    assert output_of(result.path(), 2) == "11\n"
    assert "unit.c" not in (result.path().parent.parent / "commands.log").read_text()


def test_tests_that_run_no_output_get_a_note(project):
    assert "ran none of the outputs" in with_tests(project, "true").train().notes


def test_the_reference_can_be_compared_with_no_further_build(project):
    project.with_make().configure("""
        [bench]
        command = 'llvm-objdump-22 -h "$PGOLOOP_BUILD/app" | grep -q text.hot && echo 1 || echo 2'
        metric = "printed"
        """)
    assert "pgoloop compare reference 1" in project.text("run", "--train", APP)[0]
    stages = list((project.store / "stages").iterdir())
    comparison = project.pgoloop("compare", "reference", "latest")
    assert comparison["speed"]["ratio"] == pytest.approx(2)
    assert comparison["a"]["generation"] is None
    assert comparison["size"]["a"]["text_hot"] == 0
    assert list((project.store / "stages").iterdir()) == stages


def test_a_label_named_reference_still_means_its_generation(project):
    project.with_make().train(APP, "--label", "reference")
    assert project.pgoloop("compare", "reference", "latest")["a"]["generation"] == 1
