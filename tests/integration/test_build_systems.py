"""Each build system, unedited, through the shim."""

import pytest
from harness import APP, CMAKE_START, CMAKELISTS, MAKEFILE, SOURCES, output_of

MESON = """
project('app', 'c', default_options: ['werror=true'])
if not meson.get_compiler('c').links('int main(void) { return 0; }', args: '-Werror')
  error('a check turned false')
endif
executable('app', 'main.c', link_with: shared_library('work', 'work.c'))
"""
AUTOTOOLS = {
    "configure.ac": """
        AC_INIT([app], [1])
        AM_INIT_AUTOMAKE([foreign])
        AC_PROG_CC
        LT_INIT([disable-static])
        CFLAGS="$CFLAGS -Werror"
        AC_RUN_IFELSE([AC_LANG_PROGRAM([], [])], [], [AC_MSG_ERROR([a check turned false])])
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT
        """,
    "Makefile.am": """
        lib_LTLIBRARIES = libwork.la
        libwork_la_SOURCES = work.c
        bin_PROGRAMS = app
        app_SOURCES = main.c
        app_LDADD = libwork.la
        """,
}
CMAKE_CHECK = """
include(CheckCSourceRuns)
set(CMAKE_REQUIRED_FLAGS -Werror)
check_c_source_runs("int main(int n, char** v) { return n > 5 ? v[1][0] : 0; }" RUNS)
if(NOT RUNS)
  message(FATAL_ERROR "a check turned false")
endif()
target_compile_options(app PRIVATE -Wall -Werror)
"""
SYSTEMS = {
    "cmake": ({"CMakeLists.txt": CMAKELISTS + CMAKE_CHECK}, "-O3"),
    "meson": ({"meson.build": MESON}, "-O3"),
    "make": ({"Makefile": MAKEFILE.replace("-O2", "-Os -Werror")}, "-O2"),
    "autotools": (AUTOTOOLS, "-O2"),
    "command": ({"pgoloop.toml": "[build]\ncommand = 'gcc -O1 -Werror main.c work.c -o app'"}, "-O1"),
}


def level(argv):
    return [word for word in argv if word.startswith("-O")][-1]


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_loop_runs_and_leaves_the_sources_alone(project, system, clang):
    files, link_level = SYSTEMS[system]
    project.write({**SOURCES, **files}).shell("git init -q . && git add . && git -c user.name=t -c user.email=t@example.org commit -qm x")
    before = project.snapshot()
    result = project.train(APP + " 90000", "--clang", clang)
    assert result["options"]["build"]["system"] == system
    assert result["toolchain"]["version"].startswith(clang[-2:])
    assert result["source"] == {"revision": project.shell("git rev-parse HEAD").strip(), "dirty": False}
    assert project.counts(result)["work"] == 90000
    assert output_of(result.path(), 3) == "21\n"
    assert any(output["sections"]["text_hot"] for output in result["outputs"])
    assert {level(argv) for argv in project.commands(result, "link")} == {link_level}
    assert result["notes"] == []
    assert project.snapshot() == before and project.shell("git status --porcelain") == ""


@pytest.mark.parametrize("lines, args, expected", [
    ("", ["-DCMAKE_BUILD_TYPE=MinSizeRel"], "-Os"),
    ("if(NOT CMAKE_BUILD_TYPE)\n  set(CMAKE_BUILD_TYPE RelWithDebInfo)\nendif()\n", [], "-O2"),
    ("if(NOT CMAKE_BUILD_TYPE)\n  set(CMAKE_BUILD_TYPE Debug)\nendif()\n", ["-G", "Unix Makefiles"], "-O3"),
])
def test_the_chosen_build_type_and_generator_are_kept(project, lines, args, expected):
    project.with_cmake({"CMakeLists.txt": CMAKELISTS + lines}).configure(f"[build]\nargs = {args}")
    result = project.run("--recipe", "baseline")
    assert {level(argv) for argv in project.commands(result, "compile")} == {expected}
    assert result.path("Makefile").exists() == ("-G" in args)
    assert result["profile"] is None


def test_an_unoptimized_build_is_pointed_out(project):
    project.with_make({"Makefile": MAKEFILE.replace("-O2", "-O0")})
    assert "2 of 2 compiles were not optimized" in project.run("--recipe", "baseline").notes
    project.edit("Makefile", "-O0", "")
    assert "2 compiles had no -O flag and got -O2" in project.run("--recipe", "baseline").notes


def test_build_keys(project):
    project.write({
        **{f"code/{name}": text for name, text in SOURCES.items()},
        "code/Makefile": "CC = gcc-12 -DFROM_CC\nCFLAGS = -O2 $(A) $(B) $(C)\nall:\n\tfalse\n"
                         "app twin: main.o work.o made.o\n\t$(CC) -o $@ $^\n",
        "pgoloop.toml": """
            [build]
            source = "code"
            prepare = "echo 'int made = FROM_CC + X + Y + Z;' > code/made.c"
            targets = ["app", "twin"]
            args = ["A=-DX"]
            build_args = ["B=-DY"]
            env = { C = "-DZ", TOKEN = "hunter2" }
            outputs = ["code/app"]
            jobs = 1
            """})
    result = project.train('"$PGOLOOP_BUILD/code/app"')
    assert [output["path"] for output in result["outputs"]] == ["code/app"]
    assert not (project.root / "code/made.c").exists()
    assert b"hunter2" not in b"".join(f.read_bytes() for f in project.store.glob("store.db*"))
    project.edit("pgoloop.toml", '["code/app"]', '["code/ap"]')
    assert "did you mean 'code/app'" in project.run("--recipe", "baseline", status=3).complaint


def test_the_projects_own_lto_linker_and_pgo_flags_give_way(project):
    flags = "-O2 -fno-lto -fuse-ld=bfd -fprofile-generate -fprofile-use=missing.profdata"
    project.with_make({"Makefile": MAKEFILE.replace("-O2", flags + "\nLDFLAGS = $(CFLAGS)")})
    result = project.train(APP + " 90000")
    assert result.path("work.o").read_bytes().startswith(b"BC")
    assert result["outputs"][0]["sections"]["text_hot"] > 0
    assert b"__llvm_prf" not in result.path().read_bytes()
    assert "-fno-lto" in result.notes and "-fuse-ld=bfd" in result.notes


def test_response_files_assembly_and_long_commands(project):
    macros = " ".join(f"-DUNUSED_MACRO_{i}='\"a b\"'" for i in range(4000))
    project.with_make({
        "flags.rsp": "-O2 -Werror @more.rsp", "more.rsp": macros + " '-DNAME=\"x y\"'",
        "plain.s": ".globl one\n.data\none: .long 1\n", "cooked.S": "#define TWO 2\n.globl two\n.data\ntwo: .long TWO\n",
        "main.c": '#include <stdio.h>\nextern int one, two;\nint main(void) { printf(NAME " %d " __FILE__, one + two); }',
        "Makefile": "app:\n\t$(CC) @flags.rsp -MMD -c plain.s cooked.S -w\n\t$(CC) @flags.rsp main.c plain.o cooked.o work.h -o app\n"})
    result = project.train()
    assert output_of(result.path()) == "x y 3 main.c" and result["notes"] == []


def test_cmake_precompiled_headers_and_sources_beside_the_project(project):
    project.write({"../common/extra.cpp": "static int twice(int x) { return 2 * x; }\nint (*volatile f)(int) = twice;",
                   "main.cpp": "extern int (*volatile f)(int);\nint main() { return f(std::abs(0)); }",
                   "CMakeLists.txt": CMAKE_START.replace(" C)", " CXX)") + "add_executable(app main.cpp ../common/extra.cpp)\n"
                                     "target_precompile_headers(app PRIVATE <cstdlib>)"})
    assert project.counts(project.train())["../source/../common/extra.cpp;_ZL5twicei"] == 1


def test_objects_that_the_user_built_earlier_are_not_taken_for_ours(project):
    project.with_make().shell("make CC=gcc")
    result = project.train()
    assert project.counts(result)["work"] == 100 and result["notes"] == []


@pytest.mark.parametrize("rule, link", [
    ("", "-L. -lwork"),
    ("libwork.a: work.c\n\t/usr/bin/gcc -O2 -c work.c && ar rcs $@ work.o\n", "libwork.a"),
])
def test_a_library_that_missed_the_flags_is_named(project, rule, link):
    project.with_make({"Makefile": f"app: main.o libwork.a\n\t$(CC) -o $@ main.o {link}\n{rule}"})
    if not rule:
        project.shell("gcc -O2 -c work.c && ar rcs libwork.a work.o")
    result = project.train()
    assert [entry["file"] for entry in result["audit"]["without_profile"]] == ["libwork.a"]
    assert "libwork.a" in result.notes


@pytest.mark.parametrize("recipe", ["\t@true", "\t/usr/bin/gcc main.c work.c -o app"])
def test_a_build_that_compiles_nothing_through_us_is_refused(project, recipe):
    refused = project.with_make({"Makefile": f"app:\n{recipe}\n"}).train(status=3)
    assert "compiled nothing through pgoloop" in refused.complaint and "$CC" in refused.complaint


def test_a_failed_build_shows_the_compilers_error_and_the_log(project):
    project.with_cmake().edit("work.c", "x * STEP", "x * STPE")
    failed = project.train(status=1)
    assert "\n  work.c:2:" in failed.complaint and "undeclared identifier 'STPE'" in failed.complaint
    assert "STPE" in (project.root / failed["error"]["hint"].split(" in ")[-1]).read_text()


@pytest.mark.parametrize("lines", ["CC = gcc\nCC += -DSTEP=5", "export CC = cc $(D)\nD = -DSTEP=5", "CC = /usr/bin/gcc -DSTEP=5"])
def test_flags_in_a_makefiles_compiler_are_kept(project, lines):
    project.with_make({"work.h": "int work(int);", "Makefile": lines + "\n" + MAKEFILE})
    assert output_of(project.run("--recipe", "baseline").path(), 1) == "6\n"


def test_a_copy_has_git_and_a_linker_that_reads_bitcode(project):
    project.with_make({"work.h": "int work(int);", "Makefile": "CFLAGS = -O2 -fPIC -DSTEP=$$(git ls-files | wc -l)\n"
                       "app: main.o work.o .git/HEAD\n\t$(LD) -r work.o -o part.o\n\t$(CC) main.o part.o -o app\n"})
    project.shell("git init -q . && git add . && git -c user.name=t -c user.email=t@example.org commit -qm x")
    assert output_of(project.run("--recipe", "baseline").path(), 1) == "5\n"
