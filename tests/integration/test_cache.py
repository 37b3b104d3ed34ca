"""The action cache: what is parsed, optimized and linked again, and that reuse never changes the result."""

import random
import subprocess

import pytest
from harness import APP, CMAKE_START, CMAKELISTS, MAKEFILE, output_of
from inlining_project import FILES

pytestmark = pytest.mark.own_cache

BASELINE = ("--recipe", "baseline")
UNCACHED = ("--set", "cache.enabled=false", "--set", "record_inlines=false")


def reuse(project, result, kind="compile", stage="optimize"):
    """How much of each command came from the cache, by the name of its output."""
    query = "SELECT output, reused FROM commands WHERE generation = ? AND stage = ? AND kind = ?"
    return {output.rsplit("/")[-1]: reused for output, reused in project.sql(query, result["generation"], stage, kind)}


def code_of(result):
    command = ["llvm-objcopy-22", "-O", "binary", "--only-section=.text*", "--only-section=.rodata", "--wildcard", result.path(), "-"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def decisions(project, result):
    query = "SELECT phase, inliner, outcome, caller, site, chain, cost, hotness FROM inline_decisions WHERE generation = ?"
    return sorted(project.sql(query, result["generation"]), key=str)


def rebuild(project, *args):
    """A change to the Makefile runs the build again, with the same commands."""
    with open(project.root / "Makefile", "a") as makefile:
        makefile.write("\n# again\n")
    return project.run(*args)


def test_a_loop_parses_each_file_once(project, clang):
    result = project.with_make().train(APP, "--recipe", "cs-instr", "--clang", clang)
    assert reuse(project, result, stage="reference") == {"main.o": "none", "work.o": "none"}
    assert reuse(project, result, stage="instrument") == {"main.o": "part", "work.o": "part"}
    assert reuse(project, result, stage="cs-instrument") == {"main.o": "part", "work.o": "part"}
    assert reuse(project, result) == {"main.o": "part", "work.o": "part"}


def test_after_an_edit_only_that_file_is_compiled(project, clang):
    project.with_cmake().train(APP, "--clang", clang)
    project.edit("main.c", "%d", "sum %d")
    edited = project.run("--profile", 1, "--clang", clang)
    assert reuse(project, edited, stage="reference") == {"main.c.o": "none", "work.c.o": "all"}
    assert reuse(project, edited) == {"main.c.o": "part", "work.c.o": "all"}
    assert reuse(project, edited, "link") == {"app": "part"}
    assert output_of(edited.path(), 1) == "sum 4\n"


@pytest.mark.parametrize("setting", ["layout.function_order='hfsort'", "bolt.enabled=true", "llvm.options=['-inline-threshold=1']"])
def test_a_setting_parses_nothing_again(project, setting):
    project.with_make().train()
    assert "none" not in reuse(project, project.train(APP, "--set", setting)).values()


def test_a_replay_is_cached_by_its_content(project):
    project.with_make().train()
    assert set(reuse(project, project.run("--replay", 1)).values()) == {"part"}
    again = rebuild(project, "--replay", 1)
    assert set(reuse(project, again).values()) == {"all"}
    assert reuse(project, again, "link") == {"app": "all"}


def test_reused_actions_give_their_remarks(project, clang, tmp_path):
    project.write(FILES).write({"Makefile": MAKEFILE.replace("work.o", "remote.o")}).train(APP, "--clang", clang)
    project.edit("main.c", "sum == 1", "sum == 2")
    warm = project.run("--profile", 1, "--clang", clang)
    assert reuse(project, warm, "link") == {"app": "part"}
    other = project.copy_to(tmp_path / "cold")
    assert decisions(project, warm) == decisions(other, other.run("--profile", warm["profile"], "--clang", clang))
    assert warm["inlines"]["complete"]


def test_warnings_of_each_half_and_of_a_backend_come_again(project):
    project.with_make({"Makefile": MAKEFILE.replace("-O2", "-O2 -Wframe-larger-than=100"), "work.c": """
        #warning from the front
        __attribute__((noinline)) int work(int x) { volatile int big[999]; big[x % 9] = x; return x > 9 ? big[0] : 1; }
        """}).train()
    project.edit("work.c", "x > 9 ? big[0] : 1", "big[0]")
    first = project.run("--profile", 1)
    project.edit("main.c", "%d", "sum %d")
    again = project.run("--profile", 1)
    assert reuse(project, again)["work.o"] == "all"
    log = project.text("logs", "--stage", "optimize")[0]
    assert "warning: from the front" in log
    assert "work.c: function control flow change detected" in log
    assert "stack frame size" in log
    assert again["staleness"] == first["staleness"]


@pytest.mark.parametrize("source, new_file", [
    ('#include <step.h>', "first/step.h"),
    ('#include "step.h"', "step.h"),
    ('#if __has_include(<other.h>)\n#include <other.h>\n#else\n#include <step.h>\n#endif', "second/other.h"),
], ids=["earlier on the path", "beside the source", "asked for"])
def test_a_header_that_appears_is_noticed(project, source, new_file):
    project.with_make({"second/step.h": "#define STEP 3", "work.h": source + "\nint work(int);",
                       "Makefile": "CPPFLAGS = -Ifirst -Isecond\n" + MAKEFILE}).run(*BASELINE)
    assert output_of(project.write({new_file: "#define STEP 7"}).run(*BASELINE).path(), 1) == "8\n"


def test_a_file_that_assembly_includes_is_noticed(project):
    project.with_make({"step": "A", "work.c": r'''
        asm(".section .rodata\n.globl step\nstep: .incbin \"step\"\n.text");
        extern const char step;
        __attribute__((noinline)) int work(int x) { return step; }
        '''}).run(*BASELINE)
    assert output_of(project.write({"step": "B"}).run(*BASELINE).path(), 1) == "66\n"


def test_a_file_that_expands_the_time_is_parsed_in_each_build(project):
    project.with_make().edit("work.c", "+ 1", "+ __TIME__[0] /* __DATE__ */")
    project.edit("main.c", "int main", "/* __TIME__ */ int main")
    project.run(*BASELINE)
    assert reuse(project, rebuild(project, *BASELINE)) == {"main.o": "all", "work.o": "none"}


def test_a_file_that_reads_the_profile_macros_sees_them(project):
    project.with_make({"work.h": """
        int work(int);
        #ifdef __LLVM_INSTR_PROFILE_USE
        #define STEP 7
        #else
        #define STEP 3
        #endif
        """})
    assert output_of(project.train().path(), 1) == "8\n"


def test_the_builds_own_path_in_a_macro_is_never_stale(project):
    project.with_make({"work.c": "int work(int x) { return sizeof(HERE) + HERE[sizeof(HERE) - 9]; }",
                       "Makefile": "CPPFLAGS = -DHERE='\"$(CURDIR)\"'\n" + MAKEFILE}).run(*BASELINE)
    again = rebuild(project, *BASELINE)
    here = again["build_dir"]
    assert output_of(again.path(), 1) == f"{len(here) + 1 + ord(here[-8])}\n"


def test_other_files_that_a_compile_or_link_writes_come_back(project):
    project.with_make({"Makefile": "CPPFLAGS = -MMD -g -gsplit-dwarf\nLDFLAGS = -Wl,-Map=app.map\n" + MAKEFILE})
    first = project.run(*BASELINE)
    again = rebuild(project, *BASELINE)
    assert reuse(project, again) == {"main.o": "all", "work.o": "all"}
    for name in ("work.d", "app.map"):
        assert again.path(name).read_text() == first.path(name).read_text()


def test_a_cut_compile_writes_the_dependency_file_of_a_whole_one(project):
    project.with_make({"Makefile": "CPPFLAGS = -MMD -MP\n" + MAKEFILE})
    assert project.run(*BASELINE).path("work.d").read_text() == project.run(*BASELINE, *UNCACHED).path("work.d").read_text()


def test_files_behind_a_precompiled_header_are_shared(project, clang):
    project.with_cmake({"step.h": "#define STEP 3\n", "work.h": "int work(int);",
                        "CMakeLists.txt": CMAKE_START + "add_executable(app main.c work.c)\ntarget_precompile_headers(app PRIVATE step.h)"})
    assert reuse(project, project.train(APP, "--clang", clang))["work.c.o"] == "part"
    project.edit("step.h", "3", "7")
    assert output_of(project.train(APP, "--clang", clang).path(), 1) == "8\n"


@pytest.mark.parametrize("part", ["actions/**/*", "blobs/*/*", "backends-*/*"])
@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data[:-70] + bytes([data[-70] ^ 1]) + data[-69:], None],
                         ids=["cut short", "one bit", "gone"])
def test_a_damaged_entry_is_a_miss(project, tmp_path, part, damage):
    project.with_make().train()
    files = [file for file in (project.store / "cache").glob(part) if file.is_file() and file.stat().st_size > 70]
    assert files
    for file in files:
        file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    project.edit("main.c", "%d", "sum %d")
    result = project.run("--profile", 1)
    other = project.copy_to(tmp_path / "cold")
    cold = other.run("--profile", result["profile"])
    assert result.path().read_bytes() == cold.path().read_bytes()
    assert decisions(project, result) == decisions(other, cold)


def cache_bytes(project):
    return sum(file.stat().st_size for file in (project.store / "cache").rglob("*") if file.is_file())


def test_the_cache_is_held_to_its_size(project):
    project.with_make().train(APP, "--set", "cache.max_size='20KB'")
    assert 0 < cache_bytes(project) <= 20_000


def test_one_setting_turns_the_cache_off(project):
    project.with_make().train(APP, "--set", "cache.enabled=false")
    assert cache_bytes(project) == 0


def test_gc_keeps_the_cache_unless_told(project):
    project.with_make().train()
    before = cache_bytes(project)
    project.pgoloop("gc")
    assert cache_bytes(project) == before
    assert project.pgoloop("gc", "--cache")["freed_bytes"] >= before
    assert cache_bytes(project) == 0


class RandomProject:
    """Four files of two functions each, which a step changes in one way."""

    def __init__(self, project, seed):
        self.project, self.chance = project, random.Random(seed)
        self.flags, self.path, self.rounds = {"level": "-O2"}, ["one", "two"], 3000
        project.write({"one/.keep": "", "two/step.h": "#define STEP 3\n", "main.c": """
            #include <stdio.h>
            #include <stdlib.h>
            unsigned f0(unsigned);
            int main(int argc, char** argv) {
              unsigned sum = 0;
              for (int i = atoi(argv[1]); i > 0; --i) sum += f0(i);
              printf("%u\\n", sum);
            }
            """})
        for number in range(4):
            self.edit_source(number)

    def edit_source(self, number=None):
        number = self.chance.randrange(4) if number is None else number
        a, b, c = (self.chance.randrange(2, 2000) for _ in range(3))
        after = f"f{number + 1}" if number < 3 else ""
        self.project.write({f"f{number}.c": f"""
            #include <step.h>
            unsigned f{number + 1}(unsigned);
            static unsigned mix(unsigned x) {{ for (int i = 0; i < x % 5; ++i) x = x * {a} + STEP; return x; }}
            unsigned f{number}(unsigned x) {{ return x < {b} ? mix(x + EXTRA) : {after}(x - {c % 9}) + mix(x) / STEP; }}
            """})

    def edit_header(self):
        self.project.write({f"{self.chance.choice(['one', 'two'])}/step.h": f"#define STEP {self.chance.randrange(2, 99)}\n"})

    def edit_flags(self):
        name, choices = self.chance.choice([("level", ["-O1", "-O2", "-O3"]), ("debug", ["", "-g"]), ("loops", ["", "-fno-unroll-loops"]),
                                            ("extra", ["-UEXTRA -DEXTRA=2", "-UEXTRA -DEXTRA=3"])])
        self.flags[name] = self.chance.choice([choice for choice in choices if choice != self.flags.get(name)])

    def edit_path(self):
        self.path.reverse()

    def edit_profile(self):
        self.rounds = self.chance.choice([rounds for rounds in (100, 3000, 900000) if rounds != self.rounds])

    def steps(self):
        edits = [self.edit_source, self.edit_header, self.edit_flags, self.edit_path, self.edit_profile] * 2
        for edit in self.chance.sample(edits, len(edits)):
            edit()
            flags = " ".join(["-DEXTRA=1", *self.flags.values(), *(f"-I{folder}" for folder in self.path)])
            self.project.write({"Makefile": MAKEFILE.replace("-O2", flags).replace("work.o", "f0.o f1.o f2.o f3.o")})
            yield edit.__name__


def test_after_random_edits_each_cached_build_equals_an_uncached_one(project, clang):
    changing = RandomProject(project, seed=clang)
    reused = set()
    for edit in changing.steps():
        cached = project.train(f"{APP} {changing.rounds}", "--clang", clang)
        uncached = project.run("--profile", cached["profile"], "--clang", clang, *UNCACHED)
        assert code_of(cached) == code_of(uncached), edit
        assert set(reuse(project, uncached).values()) == {"none"}
        reused.update(reuse(project, cached).values())
    assert reused >= {"part", "all"}


@pytest.mark.parametrize("recipe", ["autofdo", "csspgo"])
def test_a_cut_build_from_samples_equals_a_whole_one(project, clang, recipe):
    project.write(FILES).write({"Makefile": MAKEFILE.replace("work.o", "remote.o")}).edit("main.c", "200000", "2000000")
    options = ("--recipe", recipe, "--clang", clang)
    cut = project.train(APP, *options, "--set", "sampling={rounds=1, min_density=0}")
    assert code_of(cut) == code_of(project.run("--profile", cut["profile"], *options, *UNCACHED))


def test_a_warning_that_names_the_build_folder_is_reused_with_the_new_one(project):
    project.with_cmake({"old.h": "#warning old\n", "CMakeLists.txt": CMAKELISTS + """
configure_file(old.h made.h)
target_compile_options(work PRIVATE "SHELL:-Xclang -include -Xclang ${CMAKE_BINARY_DIR}/made.h")"""})
    result = project.train()
    assert reuse(project, result)["work.c.o"] == "part"
    assert f"{result['build_dir']}/made.h:1:2: warning: old" in project.text("logs", "--stage", "optimize")[0]


def test_checkouts_share_a_cache_but_not_each_other_s_headers(project, tmp_path):
    first = project.with_cmake()
    second = first.copy_to(tmp_path / "second")
    first.env["PGOLOOP_CACHE"] = second.env["PGOLOOP_CACHE"] = str(tmp_path / "shared")
    built, again = first.train(), second.train()
    assert again.path().read_bytes() == built.path().read_bytes()
    assert second.sql("SELECT DISTINCT reused FROM commands WHERE stage = 'optimize' AND kind = 'compile'") == [("all",)]
    assert second.sql("SELECT reused FROM commands WHERE stage = 'optimize' AND kind = 'link'") != [("none",)]

    for checkout in (first, second):
        checkout.write({"where.h": "static const char* where = __FILE__;\n",
                        "main.c": f'#include <stdio.h>\n#include "{first.root}/where.h"\nint main() {{ puts(where); }}\n'})
    assert [output_of(checkout.train().path()) for checkout in (first, second)] == ["where.h\n", f"{first.root}/where.h\n"]
    assert "inside the project" in first.train(APP, "--set", "cache.directory='cache'", "--recipe", "cs-instr", status=2).complaint
