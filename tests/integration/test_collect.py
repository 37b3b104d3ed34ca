"""Counts reach the profile however the workload runs and ends, or the reason is named."""

import pytest
from harness import APP, CMAKE_START, MAKEFILE

HEADERS = """
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include "work.h"
static void repeat(int n) { while (n--) work(n); }
"""
CONTINUOUS = ("--set", "instrument.continuous=true")


def with_main(project, body, before=""):
    main = HEADERS + before + "\nint main(int argc, char** argv) {\n" + body + "\n}\n"
    return project.with_make({"main.c": main, "Makefile": "LDLIBS = -pthread\n" + MAKEFILE})


@pytest.mark.parametrize("ending", ["raise(SIGTERM)", "raise(SIGKILL)", "_exit(0)"])
def test_abrupt_end_is_explained_and_continuous_mode_survives_it(project, ending):
    with_main(project, f"repeat(500); {ending};")
    lost = project.train(APP + " || true", status=3)
    assert "app was started but wrote no counts" in lost.complaint
    assert "_exit" in lost.complaint and "continuous = true" in lost.complaint
    assert project.counts(project.train(APP + " || true", *CONTINUOUS))["work"] == 500


def test_a_workload_killed_by_a_signal_names_the_settings(project):
    with_main(project, "raise(SIGTERM);")
    failed = project.train("exec " + APP, status=1)
    assert "SIGTERM" in failed.complaint and "continuous = true" in failed.complaint


def test_continuous_mode_works_with_indirect_calls_and_for_the_second_round(project, clang):
    with_main(project, "void (*volatile call)(int) = repeat; call(500); raise(SIGKILL);")
    result = project.train(APP + " || true", "--recipe", "cs-instr", "--clang", clang, *CONTINUOUS)
    assert project.counts(result, context_sensitive=True)["work"] == 500
    assert "warning" not in project.text("logs", "--stage", "optimize")[0]


def test_forked_children_count_and_work_before_the_fork_counts_in_each(project):
    with_main(project, """
        repeat(atoi(argv[1]));
        for (int i = 0; i < 10; ++i) if (fork() == 0) { repeat(1000); exit(0); }
        while (wait(0) > 0) {}""")
    assert project.counts(project.train(APP + " 0"))["work"] == 10_000
    assert project.counts(project.train(APP + " 7"))["work"] == 10_000 + 11 * 7
    assert project.counts(project.train(APP + " 7", *CONTINUOUS, "--set", "instrument.atomic=true"))["work"] == 10_007


def test_children_that_outlive_the_command_are_waited_for(project):
    with_main(project, "if (fork() == 0) { usleep(300000); repeat(40); }")
    assert project.counts(project.train())["work"] == 40


def test_children_that_skip_exit_get_a_note(project):
    with_main(project, "if (fork() == 0) { repeat(40); _exit(0); } wait(0);")
    assert "calls fork and _exit" in project.train().notes


def test_atomic_counters_are_exact_in_both_rounds(project, clang):
    with_main(project, """
        pthread_t threads[4];
        for (int i = 0; i < 4; ++i) pthread_create(&threads[i], 0, spin, 0);
        for (int i = 0; i < 4; ++i) pthread_join(threads[i], 0);""",
              before="static void* spin(void* p) { repeat(1000000); return p; }")
    project.edit("work.c", "{ return", '{ __asm__ volatile(""); return')
    result = project.train(APP, "--recipe", "cs-instr", "--clang", clang, "--set", "instrument.atomic=true")
    assert project.counts(result)["work"] == 4_000_000
    assert project.counts(result, context_sensitive=True)["work"] == 4_000_000


def test_value_counters_suffice_by_default_and_running_out_gets_one_hint(project):
    targets = "".join(f"static int f{i}(int x) {{ return x + {i}; }}\n" for i in range(20))
    table = "int (*volatile table[])(int) = {" + ", ".join(f"f{i}" for i in range(20)) + "};"
    with_main(project, "for (int i = 0; i < 999; ++i) {" + "table[i % atoi(argv[1])](i);" * 400 + "}", targets + table)
    assert "value_counters" not in project.train(APP + " 6").notes
    assert project.train(APP + " 20").notes.count("value_counters") == 1
    assert "value_counters" not in project.train(APP + " 20", "--set", "instrument.value_counters=24").notes


def test_executable_linked_and_dlopened_libraries_are_all_optimized(project, clang):
    project.with_cmake({
        "CMakeLists.txt": CMAKE_START + """
add_library(work SHARED work.c)
add_library(plugin MODULE plugin.c)
add_executable(app main.c)
add_executable(idle idle.c)
target_link_libraries(app work dl)
""",
        "idle.c": "int main(void) {}",
        "plugin.c": "int plug(int x) { return x * x; }",
        "main.c": HEADERS + """int main(void) {
            int (*plug)(int) = dlsym(dlopen("libplugin.so", RTLD_NOW), "plug");
            int sum = 0;
            for (int i = 0; i < 90000; ++i) sum += (work(i) ^ plug(i & 7)) & 1;
            printf("%d\\n", sum); }"""})
    result = project.train(APP, "--clang", clang)
    assert {name: project.counts(result)[name] for name in ("work", "plug")} == {"work": 90000, "plug": 90000}
    assert {r["path"]: r["ran"] for r in result["reach"]} == {
        "app": True, "libwork.so": True, "libplugin.so": True, "idle": False}
    hot = {o["path"] for o in result["outputs"] if o["sections"]["text_hot"] > 0}
    assert hot >= {"app", "libwork.so", "libplugin.so"}
    summary, _ = project.text("run", "--train", APP, "--clang", clang)
    assert "NEVER RAN" in next(line for line in summary.splitlines() if "/idle" in line)


@pytest.mark.parametrize("command", ["true", "echo $PGOLOOP_BUILD", "LLVM_PROFILE_FILE=/dev/null " + APP])
def test_a_workload_without_counts_is_refused_and_the_last_profile_stays(project, command):
    good = project.with_make().train()
    refused = project.train(command, status=3)
    assert refused["status"] == "failed"
    assert "$PGOLOOP_BUILD" in refused.complaint or "LLVM_PROFILE_FILE" in refused.complaint
    assert project.pgoloop("show", "latest")["profile"] == good["profile"]


def test_code_generators_leave_no_counts(project):
    project.with_make({"Makefile": MAKEFILE + """
main.o: table.h
table.h: generate
\t./generate 5000 > $@
generate: main.c work.o
\t$(CC) $(CFLAGS) -o $@ main.c work.o
"""})
    result = project.train(APP + " 10")
    assert project.counts(result)["work"] == 10 and project.counts(result)["main"] == 10
    assert not list(project.root.rglob("*.profraw"))


def test_a_truncated_raw_file_is_set_aside_and_the_rest_merge(project):
    files = {f"p{i}.c": f"int f{i}(void) {{ return 0; }}\nint main(void) {{ return f{i}(); }}" for i in range(4)}
    project.write({**files, "Makefile": "CFLAGS = -O1 -fno-inline\nall: p0 p1 p2 p3\n"})
    result = project.train('cd "$PGOLOOP_BUILD"; ./p0; truncate -s 150 "${LLVM_PROFILE_FILE%/*}"/*; ./p1; ./p2; ./p3')
    assert "set aside" in result.notes and "truncated" in result.notes
    assert set(project.counts(result)) == {"main", "f1", "f2", "f3"}


def test_another_versions_profdata_on_path_is_not_used(project):
    project.with_make().env["PATH"] = "/usr/lib/llvm-22/bin:" + project.env["PATH"]
    result = project.train(APP, "--clang", "clang-19")
    assert "Total functions: 2" in project.shell(f"llvm-profdata-19 show '{result['profile']}'")


def test_raw_files_of_earlier_runs_are_never_read(project):
    project.with_make().shell("clang-19 -O2 -fprofile-generate main.c work.c -o old && ./old 999")
    project.env["LLVM_PROFILE_FILE"] = str(next(project.root.glob("*.profraw")))
    project.train(APP + " 50; false", status=1)
    assert project.counts(project.train(APP + " 10"))["work"] == 10
    assert project.counts(project.train(APP + " 10", "--retrain"))["work"] == 10
    foreign = project.train(APP + " 10; ./old 999")
    assert project.counts(foreign)["work"] == 10 and "no output of this build" in foreign.notes


def test_a_program_whose_environment_was_cleared_still_counts(project):
    result = project.with_make().train(f"{APP} 10; env -i {APP} 1000")
    assert project.counts(result)["work"] == 1010 and not list(project.root.glob("*.profraw"))
