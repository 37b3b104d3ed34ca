"""What large CMake projects do."""

import json

import pytest
from harness import APP, CMAKE_START, CMAKELISTS, SOURCES, output_of

GCC = 'set(CMAKE_C_COMPILER /usr/bin/gcc CACHE FILEPATH "" FORCE)\nset(CMAKE_AR /usr/bin/ar)\nadd_compile_definitions(FROM_TOOLCHAIN)\n'
NEEDS_TOOLCHAIN = '#ifndef FROM_TOOLCHAIN\n#error\n#endif\n' + SOURCES["work.c"]
# It would fail under a profile, whose `main` is another.
CHECK = """
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -Werror)
check_c_source_compiles("int main(void) { return 0; }" WORKS)
try_compile(TRIED ${CMAKE_BINARY_DIR}/own ${CMAKE_CURRENT_SOURCE_DIR}/probe.c)
if(NOT WORKS OR NOT TRIED)
  message(FATAL_ERROR "a check went wrong")
endif()
"""


def test_a_preset_keeps_all_but_its_compiler_and_directory(project):
    presets = [{"name": "base", "hidden": True, "generator": "Unix Makefiles", "binaryDir": "${sourceDir}/out", "toolchainFile": "cmake/gcc.cmake",
                "environment": {"CC": "gcc"}, "cacheVariables": {"CMAKE_C_COMPILER": "/usr/bin/gcc"}},
               {"name": "small", "inherits": "base", "cacheVariables": {"CMAKE_BUILD_TYPE": "MinSizeRel", "CMAKE_C_FLAGS": "-DFROM_PRESET"}}]
    project.with_cmake({"CMakePresets.json": json.dumps({"version": 3, "configurePresets": presets}), "cmake/gcc.cmake": GCC,
                        "work.c": NEEDS_TOOLCHAIN})
    before = project.snapshot()
    result = project.train(APP, "--set", "build.preset='small'")
    assert project.counts(result)["work"] == 100 and result.path("Makefile").exists() and project.snapshot() == before
    assert all({"-Os", "-DFROM_PRESET"} <= set(argv) for argv in project.commands(result, "compile"))
    assert "smal" in project.train(APP, "--set", "build.preset='smal'", status=2).complaint


@pytest.mark.parametrize("setting", ["build.args=['--toolchain', 'gcc.cmake']", "build.args=['-DCMAKE_TOOLCHAIN_FILE:FILEPATH=gcc.cmake']",
                                     "build.env.CMAKE_TOOLCHAIN_FILE='gcc.cmake'"])
def test_a_toolchain_file_that_names_the_compiler(project, setting):
    project.with_cmake({"gcc.cmake": GCC, "work.c": NEEDS_TOOLCHAIN})
    assert project.counts(project.train(APP, "--set", setting))["work"] == 100


@pytest.mark.parametrize("lists", [CMAKELISTS.replace("project(", "set(CMAKE_C_COMPILER /usr/bin/gcc)\nproject("),
                                   CMAKELISTS.replace("add_library", "set(CMAKE_C_COMPILER /usr/bin/gcc)\nadd_library")])
def test_a_project_that_bypasses_the_shim_is_caught_before_the_build(project, lists):
    assert "other than" in project.with_cmake({"CMakeLists.txt": lists}).train(status=3).complaint
    assert not list(project.store.rglob("main.c.o"))


@pytest.mark.parametrize("how", ["""
    include(FetchContent)
    FetchContent_Declare(work URL ${CMAKE_SOURCE_DIR}/work.tar)
    FetchContent_MakeAvailable(work)
    target_link_libraries(app work)
    """, """
    include(ExternalProject)
    ExternalProject_Add(outer URL ${CMAKE_SOURCE_DIR}/work.tar BINARY_DIR outer INSTALL_COMMAND "" BUILD_BYPRODUCTS outer/libwork.a
                        CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE})
    add_dependencies(app outer)
    target_link_libraries(app ${CMAKE_BINARY_DIR}/outer/libwork.a)
    """], ids=["FetchContent", "ExternalProject"])
def test_a_dependency_gets_the_profile_and_its_checks_do_not(project, how):
    project.with_cmake({"CMakeLists.txt": CMAKE_START + "add_executable(app main.c)\n" + how, "gcc.cmake": GCC,
                        "dep/CMakeLists.txt": CMAKE_START + CHECK + "add_library(work STATIC work.c)\n", "dep/work.h": SOURCES["work.h"],
                        "dep/work.c": SOURCES["work.c"], "dep/probe.c": "int main(void) { return 0; }\n"}).shell("tar cf work.tar dep && rm -r dep work.c")
    result = project.train(APP, "--set", "build.args=['--toolchain=gcc.cmake']")
    assert project.counts(result)["work"] == 100 and result["audit"]["without_profile"] == [] and result["audit"]["compiles"] == 2
    checks = [record for record in (result.path().parents[1] / "commands.log").read_text().split("\0\0") if "cmTC_" in record]
    assert len(checks) >= 4 and not any("-fprofile" in record for record in checks)


def test_ctest_as_the_workload(project):
    tests = "enable_testing()\nadd_test(NAME few COMMAND app 5)\nadd_test(NAME many COMMAND app 70)\n"
    project.with_cmake({"CMakeLists.txt": CMAKELISTS + tests})
    command = 'ctest --test-dir "$PGOLOOP_BUILD" -j2'
    result = project.train(command)
    assert project.counts(result)["work"] == 75 and output_of(result.path(), 1) == "4\n"
    assert project.train(command).ran == []
