"""An install gives the generation's own files, each whole, and harms nothing else."""

import signal

import pytest
from harness import APP, CMAKELISTS, MAKEFILE, PGOLOOP, output_of, wait_until
from test_damage import INSTALLING, flip, needs_mounts, with_mounts

WITH_DATA = MAKEFILE + "install: app\n\tinstall -D app $(DESTDIR)/bin/app\n\tinstall -D data.txt $(DESTDIR)/share/data.txt\n"


def test_a_step_that_ignores_destdir_writes_nothing(project, tmp_path):
    (tmp_path / "machine").mkdir()
    project.with_make({"Makefile": MAKEFILE + f"install: app\n\tcp app {tmp_path}/machine\n"}).train()
    assert "ignores DESTDIR" in project.pgoloop("install", "--destdir", tmp_path / "root", status=1).complaint
    assert not list((tmp_path / "machine").iterdir())


@pytest.mark.parametrize("signal_", [signal.SIGINT, signal.SIGKILL])
def test_an_install_that_is_cut_short_leaves_no_staging_copy(project, tmp_path, signal_):
    project.with_make().train()
    project.configure("[build]\ninstall = 'cp app \"$DESTDIR\" && sleep 60'\n")
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    project.env["TMPDIR"] = str(scratch)
    process = project.start("install", "--destdir", tmp_path / "root")
    wait_until(lambda: list(scratch.glob("*/root/app")))
    process.send_signal(signal_)
    process.communicate()
    wait_until(lambda: not list(scratch.iterdir()), 10)
    assert not (tmp_path / "root").exists()


@needs_mounts
def test_a_full_destination_keeps_all_its_old_files(project):
    project.with_make({"Makefile": WITH_DATA, "data.txt": "x" * 300_000}).train()
    printed = with_mounts(project, """
        mkdir ../root && mount -t tmpfs -o size=200k tmpfs ../root && mkdir ../root/bin ../root/share
        echo old | tee ../root/bin/app > ../root/share/data.txt
        pgoloop install --destdir ../root 2>&1 || find ../root -type f -exec cat {} +""")
    assert "No space left" in printed and printed.endswith("\nold\nold\n")


def test_a_running_program_is_replaced(project, tmp_path):
    project.with_make(INSTALLING).train()
    project.shell("install -D /bin/sleep ../root/bin/app")
    project.shell(f"../root/bin/app 60 & {PGOLOOP} install --destdir ../root; kill $!")
    assert output_of(tmp_path / "root/bin/app") == "15250\n"


def test_a_copy_installs_its_own_data_unless_that_is_damaged(project, tmp_path):
    built = project.with_make({"Makefile": WITH_DATA, "data.txt": "as built, and long enough to flip\n"}).train()
    project.write({"data.txt": "edited\n"})
    project.pgoloop("install", "--destdir", tmp_path / "root")
    assert (tmp_path / "root/share/data.txt").read_text().startswith("as built")
    flip(built.path("data.txt"))
    assert "data.txt is damaged" in project.pgoloop("install", "--destdir", tmp_path / "other", status=2).complaint


def test_data_that_changed_in_the_project_is_not_installed(project, tmp_path):
    project.with_cmake({"CMakeLists.txt": CMAKELISTS + "install(TARGETS app)\ninstall(FILES data.txt DESTINATION /share)\n",
                        "data.txt": "as built\n", "notes.txt": "as built\n"}).train()
    project.write({"notes.txt": "edited\n"}).pgoloop("install", "--destdir", tmp_path / "root")
    project.write({"data.txt": "edited\n"})
    assert "data.txt, which has changed" in project.pgoloop("install", "--destdir", tmp_path / "root", status=3).complaint
    assert (tmp_path / "root/share/data.txt").read_text() == "as built\n"
    project.train()
    project.pgoloop("install", "--destdir", tmp_path / "root")
    assert (tmp_path / "root/share/data.txt").read_text() == "edited\n"


def test_a_step_that_touches_a_damaged_program_does_not_hide_the_damage(project, tmp_path):
    flip(project.with_make().train().path())
    project.configure("[build]\ninstall = 'touch app && cp app \"$DESTDIR\"'\n")
    assert "app is damaged" in project.pgoloop("install", "--destdir", tmp_path / "root", status=2).complaint


def test_what_a_step_or_a_user_writes_in_the_tree_is_no_damage(project, tmp_path):
    built = project.with_make({"data.txt": "as built\n"}).train()
    for ending, status in (("false", 1), ('cp app Makefile "$DESTDIR"', 0)):
        project.configure(f"[build]\ninstall = 'strip app && echo >> Makefile && {ending}'\n")
        project.pgoloop("install", "--destdir", tmp_path / "root", status=status)
    assert (tmp_path / "root/app").stat().st_size < built.path().stat().st_size == built["outputs"][0]["bytes"]
    built.path("main.o").write_text("from a benchmark")
    assert project.pgoloop("doctor", "--store")["store"]["damage"] == []


@pytest.mark.parametrize("change, cause", [("touch share/new", "new, which has been added"), ("rm share/old", "old, which has been removed"),
                                           ("echo edited > ../outside", "outside, which has changed"), ("echo edited > extra", "extra, which has changed")])
def test_a_release_never_installs_later_files_though_a_run_reuses_its_build(project, tmp_path, change, cause):
    rules = 'install(DIRECTORY share DESTINATION /)\ninstall(CODE "execute_process(COMMAND cp extra link $ENV{DESTDIR} WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})")\n'
    project.with_cmake({"CMakeLists.txt": CMAKELISTS + rules.replace("$ENV", "\\$ENV"), "share/old": "", "share/kept": "", "extra": "", "../outside": ""})
    project.shell("ln -s ../outside link")
    project.train(APP, "--recipe", "baseline", "--label", "release")
    project.shell(change)
    project.train(APP, "--recipe", "baseline")
    assert cause in project.pgoloop("install", "release", "--destdir", tmp_path / "root", status=3).complaint
    project.train(APP, "--recipe", "baseline")
    assert "extra" in project.pgoloop("install", "--destdir", tmp_path / "root")["files"]
