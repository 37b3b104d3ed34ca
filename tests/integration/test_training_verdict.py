"""Bad training is stopped, or doubted, before the optimized build."""

import pytest
from harness import APP, CMAKELISTS, MAKEFILE, output_of

TWO_PROGRAMS = MAKEFILE.replace("app:", "all: app tool\ntool: tool.o\n\t$(CC) -o $@ $^\napp:")
FUNCTIONS = range(60)
# `app` alone prints its version. With an argument it works.
LARGE = "".join(f"__attribute__((noinline)) int f{i}(int x) {{ return x % {i + 2} ? x * {i} : x / {i + 3}; }}\n" for i in FUNCTIONS) + (
    "int main(int argc, char** argv) { int x = 1; for (int i = 0; i < 1000 * (argc - 1); ++i) {"
    + "".join(f"x += f{i}(i);" for i in FUNCTIONS) + "} return x == 0; }\n")


def with_tool(project, command, programs="[]", files=None):
    project.with_make({"Makefile": TWO_PROGRAMS, "tool.c": "int main(void) { return 0; }", **(files or {})})
    return project.configure(f"[[train]]\nprograms = {programs}\ncommand = '{command}'")


@pytest.mark.parametrize("command, main, cause", [
    ('"$PGOLOOP_BUILD/tool"', "", "gave no counts for app"),
    (f'"$PGOLOOP_BUILD/tool"; {APP}; true', "raise(SIGKILL);", "app has no counts; app was started but wrote no counts"),
    (APP, "setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});", "app could not write its counts"),
], ids=["never-ran", "killed", "cannot-write"])
def test_a_named_program_without_counts_stops_the_run(project, command, main, cause):
    source = f"#include <signal.h>\n#include <sys/resource.h>\nint main(void) {{ {main} return 0; }}"
    result = with_tool(project, command, '["app"]', {"main.c": source}).run(status=3)
    assert cause in result.complaint
    assert result.ran[-1] == "train"


def test_a_slip_in_programs_is_found_after_the_first_build(project):
    result = with_tool(project, APP, '["ap"]').run(status=3)
    assert "did you mean 'app'" in result.complaint
    assert result.ran == ["reference"]


def test_thin_training_is_doubted_before_the_optimized_build_and_real_training_is_not(project):
    with_tool(project, APP, files={"main.c": LARGE})
    progress = project.run().stderr
    assert progress.index("the training barely entered app: 1 of 62 functions") < progress.index("optimize")
    for reuse in ("--profile", "--replay"):
        assert "barely entered" in project.run(reuse, 1, "--set", "strip=true").notes
    assert "but not app, which has far more code" in project.train('"$PGOLOOP_BUILD/tool"').notes
    assert project.train(APP + " work")["notes"] == []


def test_a_program_that_was_only_copied_is_not_said_to_have_started(project):
    assert with_tool(project, f'cp "$PGOLOOP_BUILD/tool" ../copy; {APP}').run()["notes"] == []


@pytest.mark.parametrize("files", [
    {"CMakeLists.txt": CMAKELISTS + "install(TARGETS app work)\n"},
    {"meson.build": "project('app', 'c')\nexecutable('app', 'main.c', link_with: static_library('work', 'work.c', install: true))\n"},
    {"Makefile": MAKEFILE.replace("work.o", "libwork.a") + "libwork.a: work.o\n\tar rcs $@ $^\ninstall:\n\tinstall -D libwork.a $(DESTDIR)/usr/local/lib/libwork.a\n"},
], ids=["cmake", "meson", "make"])
def test_a_library_that_install_would_refuse_is_named_early_and_mended_cheaply(project, tmp_path, files):
    project.with_make()
    (project.root / "Makefile").unlink()
    progress = project.write(files).train().stderr
    assert progress.index('will refuse libwork.a, which will hold bitcode alone; to install, set fat_libraries = ["libwork.a"]') < progress.index("instrument")

    mended = project.configure('[build]\nfat_libraries = ["libwork.a"]').train()
    assert (mended.ran[0], mended["notes"]) == ("optimize", [])
    assert "2 compiles (0 parsed, 1 reused)" in mended.stderr
    project.pgoloop("install", "--destdir", tmp_path / "root")
    output_of("gcc", project.root / "main.c", next(tmp_path.glob("root/**/libwork.a")), "-fno-use-linker-plugin", "-o", tmp_path / "client")
    assert output_of(tmp_path / "client") == "15250\n"

    fat = project.configure('lto = "fat"').train()
    assert fat.ran[0] == "optimize"
    assert "(0 parsed" in fat.stderr


def test_a_library_that_is_not_installed_is_not_named(project):
    assert project.with_cmake({"CMakeLists.txt": CMAKELISTS + "install(TARGETS app)\n"}).train()["notes"] == []
