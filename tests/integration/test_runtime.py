"""The time outside a program's own code: where it goes, and the settings for it."""

import pytest
from harness import APP, MAKEFILE, SOURCES, output_of

# `app N` spends its time in malloc, and `app N calls` in the kernel. It prints the file that malloc is from.
ALLOCATES = {
    "Makefile": "CFLAGS = -O2\napp: app.c\ninstall: app\n\tinstall -D app $(DESTDIR)/usr/bin/app\n",
    "app.c": """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        void* volatile kept[4096];
        char block[1 << 16];
        int main(int argc, char** argv) {
          FILE* random = fopen("/dev/urandom", "r");
          memset(kept[0] = malloc(40000000), 1, argc > 3 ? 40000000 : 1);
          for (unsigned i = 0, x = 1, turns = atoi(argv[1]); i < turns; ++i, x = x * 1664525 + 1013904223) {
            if (argc > 2) i += read(fileno(random), block, sizeof block) < 0;
            free(kept[x >> 20]);
            kept[x >> 20] = malloc(1100 + x % 3000);
          }
          Dl_info info;
          dladdr(dlsym(RTLD_DEFAULT, "malloc"), &info);
          puts(info.dli_fname);
        }
        """,
}
LIBRARY = {**SOURCES, "work.c": SOURCES["work.c"] + "int twice(int x) { return work(work(x)); }\n",
           "Makefile": "CFLAGS = -O2 -fPIC\napp: main.o libwork.so\n\t$(CC) $(LDFLAGS) -o $@ main.o -L. -lwork -Wl,-rpath,'$$ORIGIN'\n"
                       "libwork.so: work.o\n\t$(CC) $(LDFLAGS) -shared -o $@ $^\n"}
BASELINE = ("--recipe", "baseline")


def test_show_says_where_the_time_goes_and_what_to_try(project):
    project.write(ALLOCATES).train(f"{APP} 3000000; seq 5000000 >/dev/null")
    assert "pgoloop show 1 --time" in project.text("show")[0]
    time = project.pgoloop("show", "--time")["time"]
    assert time["allocator"] > 0.6 and time["c_runtime"] < 0.1 and time["peak_memory_bytes"] < 40e6
    assert 'allocator = "mimalloc"' in project.text("show")[0]
    time = project.pgoloop("show", "--time", "--bench", f"{APP} 1500 calls large")["time"]
    assert time["kernel"] > 0.6 and 40e6 < time["peak_memory_bytes"] < 80e6
    assert "no time was spent" in project.pgoloop("show", "--time", "--bench", "true", status=2).complaint


def test_one_short_run_does_not_decide_the_kernel_s_share(project, tmp_path):
    project.write(ALLOCATES).train(f"{APP} 10", *BASELINE)
    only_the_first_calls = f"if mkdir {tmp_path}/ran 2>/dev/null; then {APP} 200000; {APP} 200 calls; else {APP} 1000000; fi"
    assert project.pgoloop("show", "--time", "--bench", only_the_first_calls)["time"]["kernel"] < 0.4


def test_an_allocator_reaches_the_build_the_installation_and_a_fragment(project, tmp_path):
    project.write(ALLOCATES)
    for allocator in ("jemalloc", "tcmalloc", "mimalloc"):
        result = project.train(f"{APP} 10", "--set", f"runtime.allocator='{allocator}'")
        assert allocator in output_of(result.path(), 1) and (allocator == "jemalloc" or "train" not in result.ran)
    [difference] = result["verify"]["differences"]
    assert (difference["allowed"], difference["cause"]) == (True, "allocator under [runtime]")
    project.pgoloop("install", "--destdir", tmp_path / "root")
    assert "mimalloc" in output_of(tmp_path / "root/usr/bin/app", 1)
    project.pgoloop("profile", "export", "--for", "make", "-o", "pgo")
    assert "mimalloc" in project.shell("make -s CC=clang-22 -f Makefile -f pgo/pgo.mk app && ./app 1")


@pytest.mark.parametrize("setting, files, words, last_stage", [
    ("allocator='mimalloc'", {"work.c": SOURCES["work.c"] + "void* malloc(unsigned long n) { static char room[99999]; return room; }\n"},
     "app has its own malloc", "reference"),
    ("allocator='mimalloc'", {"Makefile": MAKEFILE + "LDLIBS = -lc\n"}, "from the C library first", "inlines"),
    ("allocator='mimalloc'", {"Makefile": MAKEFILE + "LDLIBS = -lc_malloc_debug\n"}, "takes malloc from libc_malloc_debug", "reference"),
    ("direct_binding=true", {**LIBRARY, "main.c": "int twice(int); int work(int x) { return 0; } int main() { return twice(1); }\n"},
     "both define work", "reference")])
def test_a_setting_that_is_unsafe_or_idle_is_refused(project, setting, files, words, last_stage):
    result = project.with_make(files).run(*BASELINE, "--set", "runtime." + setting, status=3)
    assert words in result.complaint and result["stages"][-1]["name"] == last_stage


def test_programs_and_libraries_get_their_own_settings(project):
    result = project.write(LIBRARY).train(APP, "--set", "runtime={allocator='mimalloc', direct_binding=true, huge_pages=true}", "--set", "bolt.enabled=true")
    library, program = (output_of("llvm-readelf-22", "-dlrs", result.path(name)) for name in ("libwork.so", "app"))
    assert "mimalloc" in program and "mimalloc" not in library and "0x200000" in program and "0x200000" not in library
    assert not [line for line in library.splitlines() if "JUMP_SLOT" in line and "work" in line]
    assert "-hugify" in next(each for each in result["bolt"] if each["path"] == "app")["options"] and output_of(result.path()) == "15250\n"
    assert "meant for programs" in project.pgoloop("profile", "export", "--for", "make", "-o", "pgo", status=3).complaint
    project.pgoloop("profile", "export", "--for", "cmake", "-o", "pgo")
    fragment = (project.root / "pgo/pgo.cmake").read_text()
    assert 'EXE_LINKER_FLAGS " -Wl,--push-state' in fragment and 'SHARED_LINKER_FLAGS " -Wl,-Bsymbolic' in fragment


def test_huge_pages_align_the_code_without_bolt_too(project):
    project.with_make()
    plain, huge = (project.run(*BASELINE, "--set", f"runtime.huge_pages={value}").path() for value in ("false", "true"))
    assert ["R E 0x200000" in output_of("llvm-readelf-22", "-l", each) for each in (plain, huge)] == [False, True]


def test_a_static_cxx_runtime_still_throws(project):
    project.write({"Makefile": "app: app.cpp\n", "app.cpp": "#include <cstdio>\nint main() { try { throw 7; } catch (int n) { std::printf(\"%d\", n); } }\n"})
    result = project.run(*BASELINE, "--set", "runtime.static_cxx=true")
    assert output_of(result.path()) == "7" and "libstdc++" not in output_of("ldd", result.path())


def test_tune_tries_an_allocator_only_when_allowed_and_confirms_on_other_input(project):
    project.write(ALLOCATES)
    bench = f"case $({APP} 200000) in *mimalloc*) echo 80;; *) echo 100;; esac"
    tune = ("tune", "--train", f"{APP} 10", "--metric", "printed", "--bench", bench)
    assert "--allow runtime" in project.pgoloop(*tune, "--step", "mimalloc", status=2).complaint
    assert "mimalloc may gain" in project.pgoloop(*tune, "--budget", "1ms")["tune"]["advice"][0]
    allowed = (*tune, "--allow", "runtime", "--step", "mimalloc")
    found = project.pgoloop(*allowed)["tune"]
    assert found["winner"] == "instr+mimalloc" and all(each["peak_memory_bytes"] > 1e6 for each in found["candidates"])
    assert 'runtime.allocator = "mimalloc"' in (project.root / "tuned.toml").read_text()
    assert project.pgoloop(*allowed, "--confirm", f"{APP} 1; echo 100")["tune"]["winner"] == "instr"
