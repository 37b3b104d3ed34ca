"""install, the kinds of LTO, and exec."""

import pytest
from harness import APP, CMAKE_START, MAKEFILE, SOURCES, output_of

LIBRARIES = CMAKE_START + """
add_library(work SHARED work.c)
add_library(work_static STATIC work.c)
add_executable(app main.c)
target_link_libraries(app work)
install(TARGETS app work work_static)
install(FILES work.h DESTINATION include)
install(DIRECTORY DESTINATION secret DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
"""
HIDDEN = "__attribute__((noinline)) static int hidden(int x) { return x * 3; }\nint work(int x) { return hidden(x) + 1; }\n"


def section_of(binary, symbol):
    return next(row for row in output_of("llvm-objdump-22", "-t", binary).splitlines() if row.split(".llvm.")[0].endswith(" " + symbol)).split("\t")[0].split()[-1]


def test_a_static_library_that_nothing_links_has_machine_code_and_the_profile(project, tmp_path):
    project.with_cmake({"CMakeLists.txt": LIBRARIES}).train()
    project.pgoloop("install", "--destdir", tmp_path / "root", "--", "--prefix", "/usr")
    assert section_of(tmp_path / "root/usr/lib/libwork_static.a", "work").startswith(".text.hot")


@pytest.mark.parametrize("lto", ["fat", "none"])
def test_an_installed_static_library_links_with_gcc(project, clang, lto, tmp_path):
    in_a_program = "add_executable(whole main.c)\ntarget_link_libraries(whole work_static)\n"
    project.with_cmake({"CMakeLists.txt": LIBRARIES + in_a_program}).train(APP, "--clang", clang)
    root = tmp_path / "dest dir"
    assert 'lto = "fat"' in project.pgoloop("install", "--destdir", root, status=3).complaint and not root.exists()

    result = project.run("--profile", 1, "--clang", clang, "--set", f"lto='{lto}'")
    assert result["staleness"]["share"] == 0
    installed = project.pgoloop("install", "--destdir", root, "--", "--prefix", "/usr")
    assert installed["optimized"] == ["usr/bin/app", "usr/lib/libwork.so"] and "usr/include/work.h" in installed["files"]
    assert (root / "usr/secret").stat().st_mode & 0o777 == 0o700
    assert section_of(root / "usr/lib/libwork.so", "work") == ".text.hot"
    assert project.shell(f"gcc main.c '{root}/usr/lib/libwork_static.a' -o ../client && ../client") == "15250\n"
    project.edit("work.h", "STEP 3", "STEP 4")
    assert "work.h has changed" in project.pgoloop("install", "--destdir", root, status=3).complaint


@pytest.mark.parametrize("lto", ["fat", "none"])
def test_a_probe_profile_fits_without_thin_objects(project, lto):
    project.with_make().train(APP + " 30000000", "--recipe", "csspgo", "--set", "sampling.rounds=1", "--set", f"lto='{lto}'")
    project.edit("work.c", "return x *", "if (x < 0) return work(-x); return x *")
    staleness = project.run("--profile", 1, "--set", f"lto='{lto}'")["staleness"]
    assert [(each["function"], each["cause"]) for each in staleness["worst"]] == [("work", "changed")]


@pytest.mark.parametrize("files", [
    {"Makefile": MAKEFILE + "DESTDIR =\ninstall: app\n\tinstall -D app $(DESTDIR)/usr/local/bin/app\n"},
    {"meson.build": "project('app', 'c')\nexecutable('app', 'main.c', 'work.c', install: true)\n"},
    {"configure.ac": "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT([disable-static])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
     "Makefile.am": "lib_LTLIBRARIES = libwork.la\nlibwork_la_SOURCES = work.c\nbin_PROGRAMS = app\napp_SOURCES = main.c\napp_LDADD = libwork.la\n"},
    {"pgoloop.toml": "[build]\ncommand = '$CC main.c work.c -o app'\ninstall = 'install -Ds app \"$DESTDIR/usr/local/bin/app\"'\n"},
], ids=["make", "meson", "autotools", "command"])
def test_each_build_systems_install_step(project, files, tmp_path):
    project.write({**SOURCES, **files}).train()
    assert "usr/local/bin/app" in project.pgoloop("install", "--destdir", tmp_path / "root")["optimized"]
    assert project.train().ran == []


def test_an_install_step_that_goes_wrong_is_caught(project, tmp_path):
    project.with_make().train()
    for command, status, cause in [("", 1, "No rule to make target"), ("true", 3, "nothing into DESTDIR"),
                                   ('/usr/bin/gcc main.c work.c -B/usr/bin -o "$DESTDIR/app"', 3, "another build of app")]:
        project.configure(f"[build]\ninstall = '{command}'\n")
        assert cause in project.pgoloop("install", "--destdir", tmp_path / "root", status=status).complaint
    assert not (tmp_path / "root").exists()


def test_exec_around_dpkg_buildpackage(project, tmp_path):
    project.with_cmake({"work.c": HIDDEN}).train(APP + " 100000")
    project.pgoloop("profile", "export", "-o", tmp_path / "app.profdata")
    package = project.copy_to(tmp_path / "packaging" / "app").write({
        "debian/changelog": "app (1) unstable; urgency=low\n\n  * Test.\n\n -- Test <test@example.com>  Thu, 01 Jan 2026 00:00:00 +0000\n",
        "debian/control": "Source: app\nMaintainer: Test <test@example.com>\nRules-Requires-Root: no\n\nPackage: app\nArchitecture: any\nDescription: test\n",
        "debian/rules": "#!/usr/bin/make -f\nclean:\nbuild:\n\tCFLAGS=\"$$(dpkg-buildflags --get CFLAGS)\" cmake -B obj && make -C obj\nbinary: build\n"
                        "\tinstall -D obj/app debian/tmp/usr/bin/app && mkdir debian/tmp/DEBIAN\n\tdpkg-gencontrol && dpkg-deb -b debian/tmp ..\n"})
    audit = package.pgoloop("exec", "--profile", tmp_path / "app.profdata", "--", "dpkg-buildpackage", "-b", "-d", "--no-sign")
    assert (audit["status"], audit["compiles"], audit["without_profile"]) == ("passed", 2, [])
    package.shell("dpkg-deb -x ../app_1_*.deb ../unpacked")
    assert section_of(tmp_path / "packaging/unpacked/usr/bin/app", "hidden") == ".text.hot"


def test_exec_fails_when_the_build_does_or_the_profile_is_not_applied(project):
    project.with_make().train(APP, "--llvm-option=-inline-threshold=77")
    for command, status, cause in [("false", 1, "exited with status 1"), ("/usr/bin/gcc main.c work.c -o app -B/usr/bin", 3, "no compile"),
                                   ("make -B CFLAGS='-O2 -mllvm -inlinehint-threshold=9'", 3, "inlinehint-threshold")]:
        assert cause in project.pgoloop("exec", "--profile", "latest", "--", "sh", "-c", command, status=status).complaint
    assert "-inline-threshold=77" in (project.store / "exec" / "shim.conf").read_text()
