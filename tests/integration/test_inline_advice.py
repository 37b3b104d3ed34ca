"""A call's real obstacle, and what to do about it."""

import re

import pytest
from harness import MAKEFILE

PLAIN = "int work(int x) { return x * 3 + 1; }"
LARGE = "volatile int sink;\nint work(int x) {" + "".join(f"sink = x * {i};" for i in range(3, 600)) + "return x; }"
SHARED = "CFLAGS = -O2 -fPIC\napp: main.o libwork.so\n\t$(CC) -o $@ $^ -Wl,-rpath,'$$ORIGIN'\nlibwork.so: work.o\n\t$(CC) -shared -o $@ $^\n"


@pytest.mark.parametrize("files, reason, fix", [
    ({}, "noinline", "remove __attribute__((noinline)) from work"),
    ({"work.c": "__attribute__((weak)) " + PLAIN}, "interposable", "remove __attribute__((weak))"),
    ({"work.c": PLAIN, "Makefile": MAKEFILE + "work.o: CFLAGS += -fno-lto\n"}, "no-lto", "with LTO"),
    ({"work.c": PLAIN, "Makefile": SHARED}, "other-binary", "into the same binary"),
    ({"work.c": LARGE}, "not-imported", "-import-instr-limit="),
])
def test_the_obstacle_is_named_with_its_line_and_its_fix(project, clang, files, reason, fix):
    project.with_make(files).train('"$PGOLOOP_BUILD/app" 5000', "--clang", clang)
    (suggestion,) = project.pgoloop("inlines")["suggestions"]
    assert (suggestion["callee"], suggestion["reason"], suggestion["file"], suggestion["line"]) == ("work", reason, "main.c", 6)
    assert suggestion["source"].endswith("sum += work(i);")
    assert fix in project.text("inlines")[0].splitlines()[-1]


def test_following_the_suggestions_inlines_the_call(project):
    project.with_make({"work.c": LARGE})
    options = []
    for _ in range(3):
        project.train('"$PGOLOOP_BUILD/app" 5000', "--set", "inlining.cost_benefit=false", *options)
        for suggestion in project.pgoloop("inlines")["suggestions"]:
            options.append("--llvm-option=" + re.findall(r'add "(\S+)" to options', suggestion["fix"])[0])
    assert options
    assert project.pgoloop("inlines", "--callee", "work")["sites"][0]["outcome"] == "inlined"
