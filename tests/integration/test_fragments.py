"""Exported fragments, in builds that pgoloop only watches. test_bazel.py has Bazel's."""

import pytest
from harness import APP, output_of
from sampled_project import FILES

SYSTEMS = {
    "cmake": ("CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(app C)\n{}\nadd_executable(app main.c lib/work.c)\n",
              "include(pgo/app/app.cmake)", "cmake -B out -GNinja -DCMAKE_BUILD_TYPE=Release && ninja -C out", "out/app"),
    "meson": ("meson.build", "project('app', 'c')\n{}\nexecutable('app', 'main.c', 'lib/work.c')\n",
              "subdir('pgo/app')", "meson setup out --buildtype=release && ninja -C out", "out/app"),
    "make": ("Makefile", "CFLAGS = -O3\napp: main.o lib/work.o\n\t$(CC) $(LDFLAGS) -o $@ $^\n{}\n", "include pgo/app/app.mk", "make", "app"),
}


@pytest.mark.parametrize("recipe", ["instr", "csspgo"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_fragment_passes_the_audit_and_static_functions_keep_their_counts(project, tmp_path, system, recipe):
    file, text, line, build, binary = SYSTEMS[system]
    work = FILES["work.c"].replace("unsigned common(", "__attribute__((noinline)) static unsigned hidden(") + "unsigned common(unsigned x) { return hidden(x) ^ x; }\n"
    project.write({"main.c": FILES["main.c"], "lib/work.c": work, file: text.format("")})
    project.train(APP, "--recipe", recipe, "--set", "sampling.rounds=1", "--llvm-option=-inline-threshold=300")
    assert line.split("(")[0].split()[0] in project.pgoloop("profile", "export", "--for", system, "-o", "pgo/app/")["usage"]

    team = project.copy_to(tmp_path / "their checkout").write({file: text.format(line)})
    team.env["CC"] = "clang-22"
    audit = team.pgoloop("audit", "--", "sh", "-c", build)
    assert audit["status"] == "passed" and audit["profile_seen"] and audit["without_profile"] == []
    [symbol] = [row for row in output_of("llvm-objdump-22", "-t", team.root / binary).splitlines() if "hidden" in row.split(" ")[-1]]
    assert ".text.hot" in symbol
    if recipe == "csspgo":
        team.pgoloop("record", "-o", "trace", "--", team.root / binary)
        assert team.pgoloop("profile", "import", "trace", "--binary", binary)["profile_kind"] == "probe"


def test_an_export_overwrites_nothing_of_the_projects(project):
    project.with_make({"lib/meson.build": "# mine\n"}).train()
    for arguments, cause in [(("meson", "-o", "lib"), "did not write it"), (("make", "-o", "../out"), "folder in the project"),
                             (("make", "-o", "a b"), "only letters"), (("cmak", "-o", "pgo"), "did you mean 'cmake'")]:
        assert cause in project.pgoloop("profile", "export", "--for", *arguments, status=2).complaint
    assert [path.name for path in (project.root / "lib").iterdir()] == ["meson.build"]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_cmake_fragment_passes_an_options_value_as_text(project, tmp_path, generator):
    options = [r"""-filter-print-funcs=a\.b'c>d;e$(f)${g}$<h>"i `j`,#[""", r"""-filter-passes=a\.b'c>d;e"f g["""]
    file, text, line, _, _ = SYSTEMS["cmake"]
    project.write({"main.c": FILES["main.c"], "lib/work.c": FILES["work.c"], file: text.format("")})
    project.train(APP, *(f"--llvm-option={option}" for option in options))
    project.pgoloop("profile", "export", "--for", "cmake", "-o", "pgo/app/")
    team = project.copy_to(tmp_path / "team").write({
        file: text.format(line), "spy": f'#!/bin/sh\nprintf "%s\\n" "$@" >>{tmp_path}/arguments\nexec clang-22 "$@"\n'})
    team.shell(f"CC=$PWD/spy cmake -B out -G '{generator}' -DCMAKE_BUILD_TYPE=Release && cmake --build out")
    arguments = (tmp_path / "arguments").read_text().splitlines()
    assert [arguments.count(option) for option in options] == [3, 3]
