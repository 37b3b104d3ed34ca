"""The build sees the project's links, submodules, compiler flags and paths as a plain build does."""

import pytest
from harness import APP, CMAKE_START, TOOLS, output_of, require_tool
from untidy import APP_RULE, CRUNCH, LINK, assert_optimized, lay_out, main_c, optimize

GIT = "git -c user.name=test -c user.email=test@example.invalid -c protocol.file.allow=always"
BUILD_FILES = {
    "make": {"Makefile": "CFLAGS = -O2\n" + APP_RULE},
    "cmake": {"CMakeLists.txt": CMAKE_START + "add_executable(app main.c crunch.c)\n"},
    "meson": {"meson.build": "project('app', 'c')\nexecutable('app', 'main.c', 'crunch.c')\n"},
}


def test_a_submodule_has_its_git(project, clang, tmp_path):
    library = project.copy_to(tmp_path / "library").write({"crunch.c": CRUNCH})
    library.shell(f"git init -q && git add . && {GIT} commit -qm start && git tag 41")
    lay_out(project, "TAG := $(shell git submodule -q update --init && git -C lib describe --tags)\nCFLAGS += -DTAG=$(TAG)\n"
            "app: main.o lib/crunch.o\n" + LINK, expression="TAG")
    project.shell(f"git init -q && {GIT} submodule -q add {library.root} lib && git add . && {GIT} commit -qm start")
    before = project.shell("cat .git/config .git/modules/lib/config")
    assert_optimized(optimize(project, clang), 41)
    assert project.shell("cat .git/config .git/modules/lib/config") == before


def test_a_worktree_has_its_git(project, tmp_path):
    lay_out(project, "CFLAGS += -DTAG=$(shell git describe --tags)\n" + APP_RULE, expression="TAG")
    project.shell(f"git init -q && git add . && {GIT} commit -qm start && git tag 7 && git worktree add -q ../other")
    project.root = tmp_path / "other"
    project.store = tmp_path / "store"
    assert output_of(project.train().path()) == "7\n"


def test_a_linked_source_finds_the_header_beside_the_link(project, clang):
    lay_out(project, APP_RULE, {"which.h": "#define WHICH 1", "shared/which.h": "#define WHICH 2",
                                "shared/main.c": main_c('#include "which.h"', "WHICH")})
    project.shell("ln -sf shared/main.c main.c")
    result = optimize(project, clang)
    assert_optimized(result, 1)
    project.pgoloop("exec", "--profile", result["generation"], "--", "make")
    assert output_of(project.root / "app") == "1\n"


@pytest.mark.parametrize("system", BUILD_FILES)
def test_flags_in_cc_are_used(project, clang, system):
    project.write({"crunch.c": CRUNCH, "main.c": main_c(expression="FROM_CC"), **BUILD_FILES[system]})
    for value in (5, 6):
        project.env["CC"] = f"{clang} -DFROM_CC={value}"
        assert_optimized(project.train(), value)


def test_cmake_finds_the_tools_beside_the_compiler(project, clang):
    require_tool(TOOLS / "cmake")
    project.env["PATH"] = f"{TOOLS}/cmake/bin:{project.env['PATH']}"
    project.write({"work.cppm": "export module work;\nexport " + CRUNCH.strip(), "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.28)
        set(CMAKE_MAKE_PROGRAM /usr/bin/ninja CACHE FILEPATH "")
        set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
        set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
        set(CMAKE_CXX_STANDARD 20)
        project(app CXX)
        add_executable(app main.cpp)
        target_sources(app PRIVATE FILE_SET CXX_MODULES FILES work.cppm)
        """, "main.cpp": '#include <cstdio>\nimport work;\nint main(int argc, char**) { std::printf("%d\\n", crunch(200000 * argc) == 1); }'})
    assert_optimized(optimize(project, clang), 0)


def test_a_workload_that_needs_an_absolute_file_macro_is_told_the_setting(project, clang):
    project.write({"crunch.c": CRUNCH, **BUILD_FILES["cmake"],
                   "main.c": main_c("#include <stdlib.h>", 'fopen(__FILE__, "r") ? 0 : (exit(1), 0)')})
    elsewhere = f"cd / && {APP}"
    assert 'file_macro = "absolute"' in optimize(project, clang, command=elsewhere, status=1).complaint
    assert_optimized(optimize(project, clang, "--set", 'build.file_macro="absolute"', command=elsewhere), 0)


def test_a_meson_option_with_optimization_in_its_name_is_no_build_type(project, clang):
    project.write({"crunch.c": CRUNCH, "main.c": main_c(), **BUILD_FILES["meson"],
                   "meson_options.txt": "option('more_optimization', type: 'boolean')"})
    assert_optimized(optimize(project, clang, "--set", 'build.args=["-Dmore_optimization=true"]'), 0)


def test_a_cmake_project_that_falls_back_to_debug_in_any_spelling_is_optimized(project):
    fallback = "if(NOT CMAKE_BUILD_TYPE)\n  set(CMAKE_BUILD_TYPE debug)\nendif()\n"
    project.write({"crunch.c": CRUNCH, "main.c": main_c(), "CMakeLists.txt": BUILD_FILES["cmake"]["CMakeLists.txt"] + fallback})
    assert_optimized(project.train(), 0)


def test_a_hot_output_at_o0_is_refused_before_the_optimized_build(project, clang):
    lay_out(project, "CFLAGS = -O0\n" + APP_RULE)
    refused = optimize(project, clang, status=3)
    assert "app is not optimized (-O0)" in refused.complaint
    assert "optimize" not in refused.ran
    assert "not optimized (-O0)" in optimize(project, clang, "--allow", "O0").notes


@pytest.mark.parametrize("system, argument", [("make", "CFLAGS=-O0"), ("cmake", "-DCMAKE_BUILD_TYPE=Debug"), ("meson", "--buildtype=debug")])
def test_o0_is_fine_where_the_user_asked_for_it(project, system, argument):
    project.write({"crunch.c": CRUNCH, "main.c": main_c(), **BUILD_FILES[system]})
    assert "not optimized (-O0)" in project.train(APP, "--set", f'build.args=["{argument}"]').notes
