"""A profile and its binary do not depend on where the project is, or on what was cached."""

import pytest
from harness import APP, CMAKE_START, CMAKELISTS, SOURCES, Project, output_of, stripped

pytestmark = pytest.mark.own_cache


def util(name, factor):
    return f"""
        static int helper(int x) {{ return x * {factor} + 1; }}
        int (*volatile {name})(int) = helper;
        """


TWO_UTILS = {
    "a/util.c": util("first", 3),
    "b/util.c": util("second", 5),
    "main.c": """
        extern int (*volatile first)(int), (*volatile second)(int);
        int main(void) {
          unsigned sum = 0;
          for (int i = 0; i < 50000; ++i) sum += first(i);
          for (int i = 0; i < 70000; ++i) sum += second(i);
          return sum == 1;
        }""",
}
FLAGS = "-O2 -g -Rpass=pgo-icall-prom"
BUILD_FILES = {
    "cmake": {"CMakeLists.txt": CMAKE_START + f"set(CMAKE_C_FLAGS \"{FLAGS}\")\nadd_executable(app main.c a/util.c b/util.c)"},
    "meson": {"meson.build": f"project('app', 'c')\nexecutable('app', 'main.c', 'a/util.c', 'b/util.c', link_args: {FLAGS.split()})"},
    "make": {"Makefile": f"app:\n\tcd a && $(CC) {FLAGS} -c util.c\n\tcd b && $(CC) {FLAGS} -c util.c\n"
                         f"\t$(CC) {FLAGS} $(CURDIR)/main.c a/util.o b/util.o -o app\n"},
}


@pytest.mark.parametrize("system", BUILD_FILES)
def test_a_profile_travels_to_other_checkouts_with_empty_stores(project, tmp_path, system):
    trained = project.write({**TWO_UTILS, **BUILD_FILES[system]}).train()
    helpers = {name.split("source/")[-1]: count for name, count in project.counts(trained).items() if "helper" in name}
    assert helpers == {"a/util.c;helper": 50000, "b/util.c;helper": 70000}
    project.pgoloop("profile", "export", "latest", "-o", tmp_path / "app.profdata")

    release = project.copy_to(tmp_path / "a" / "much" / "deeper" / "checkout")
    release.store = tmp_path / "elsewhere"
    built = release.run("--profile", tmp_path / "app.profdata")
    assert built.ran == ["reference", "import", "optimize", "inlines", "audit", "verify", "staleness"]
    assert built["staleness"]["share"] == 0
    assert release.text("logs")[0].count("Promote indirect call to helper") == 2
    assert stripped(built.path()) == stripped(trained.path())


@pytest.mark.parametrize("files", [
    {"CMakeLists.txt": CMAKELISTS.replace("STATIC", "SHARED") +
     'target_link_options(work PRIVATE "-Wl,--version-script=${CMAKE_SOURCE_DIR}/work.map")'},
    {"meson.build": "project('app', 'c')\nexecutable('app', 'main.c', link_with: shared_library('work', 'work.c'))"},
    {"Makefile": 'app:\n\t$(CC) -O2 -I"$(CURDIR)" main.c work.c -o app\n'},
], ids=["cmake", "meson", "make"])
def test_spaces_commas_and_accents_in_the_path(tmp_path, files):
    project = Project(tmp_path / "my projects, año 1" / "app").write({**SOURCES, **files, "work.map": "{ global: work; gone; };"})
    result = project.train(APP, "--recipe", "cs-instr")
    assert project.counts(result, context_sensitive=True)["work"] == 100
    assert output_of(result.path(), 3) == "21\n"


BRANCHY = """
#include "work.h"
int puts(const char*);
int work(int x) { if (x > 5000) { puts("big"); return x; } return x * STEP; }
"""


def test_warm_caches_give_what_a_cold_build_gives(project, tmp_path):
    # ccache is in front of the shim too, as a project's own launcher puts it.
    project.with_cmake({"work.c": BRANCHY}).configure(
        "record_inlines = false\nverify = false\n[build]\nargs = ['-DCMAKE_C_COMPILER_LAUNCHER=/usr/bin/ccache']")
    project.env["CCACHE_DIR"] = str(tmp_path / "ccache")
    first = project.train(APP + " 4000")
    retrained = project.train(APP + " 900000")
    assert stripped(retrained.path()) != stripped(first.path())
    assert list((project.store / "cache").glob("*/llvmcache-*"))

    project.shell("ccache --zero-stats")
    project.edit("main.c", "%d", "sum %d")
    warm = project.run("--profile", retrained["profile"])
    statistics = dict(line.split("\t") for line in project.shell("ccache --print-stats").splitlines())
    assert int(statistics["direct_cache_hit"]) + int(statistics["preprocessed_cache_hit"]) == 1

    cold = project.copy_to(tmp_path / "cold").configure("record_inlines = false\n[build]\nccache = false")
    assert stripped(cold.train(APP + " 900000").path()) == stripped(warm.path())
