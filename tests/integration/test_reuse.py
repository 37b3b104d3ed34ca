"""Unchanged stages are not run again, every change is noticed, and a stopped run goes on."""

import os
import signal
from pathlib import Path

import pytest
from harness import APP, CMAKELISTS, MAKEFILE, SOURCES, output_of, wait_until

FROM_TRAINING = ["train", "merge", "optimize", "inlines", "audit", "verify"]
ALL = ["reference", "instrument", *FROM_TRAINING]


@pytest.fixture(params=["make", "cmake"])
def either(request, project):
    return project.with_make() if request.param == "make" else project.with_cmake()


def edit_keeping_time(project, name, old, new):
    before = (project.root / name).stat()
    project.edit(name, old, new)
    os.utime(project.root / name, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_rerun_reuses_everything_despite_files_that_running_leaves(either):
    either.write({"old-output.txt": ""})
    command = f"{APP} > output.txt; mkdir -p results; date +%N > results/$$; date +%N > old-output.txt"
    first = either.train(command)
    assert first.ran == ALL
    either.pgoloop("profile", "export", "-o", "app.profdata")
    (either.root / "main.c").touch()
    with open(either.root / "result.json", "w") as file:
        either.text("--json", "run", "--train", command, stdout=file)
    again = either.train(command)
    assert again.ran == [] and again["generation"] == first["generation"]
    assert len(either.pgoloop("list")["generations"]) == 1


def test_source_header_and_build_file_edits_are_noticed(either):
    first = either.train()
    edit_keeping_time(either, "work.h", "3", "4")
    assert output_of(either.train().path(), 1) == "5\n"
    edit_keeping_time(either, "work.c", "+ 1", "+ 2")
    assert output_of(either.train().path(), 1) == "6\n"
    build_file = next(name for name in ("Makefile", "CMakeLists.txt") if (either.root / name).exists())
    either.write({build_file: (either.root / build_file).read_text() + "# edited\n"})
    assert either.train().ran == ["reference", "instrument", "optimize", "inlines", "audit", "verify"]
    assert output_of(first.path(), 1) == "4\n"


def test_training_changes_train_again_without_a_new_instrumented_build(either):
    either.write({"data/n.txt": "10"}).configure(f"""[[train]]\ncommand = '{APP} $(cat data/*.txt)'\ninputs = ["data"]""")
    either.run()
    edit_keeping_time(either, "data/n.txt", "10", "20")
    result = either.run()
    assert result.ran == FROM_TRAINING and either.counts(result)["work"] == 20
    either.write({"data/a.txt": "30 "})
    assert either.counts(either.run())["work"] == 30
    either.edit("pgoloop.toml", "$(cat data/*.txt)", "40")
    assert either.run().ran == FROM_TRAINING
    assert either.run("--retrain").ran == ["train"]


def test_files_that_training_reads_count_even_if_undeclared(project):
    project.with_cmake({"n.txt": "10", "README": "old"})
    command = APP + " $(cat n.txt)"
    project.train(command)
    project.edit("README", "old", "new")
    assert project.train(command).ran == []
    project.edit("n.txt", "10", "20")
    result = project.train(command)
    assert result.ran == FROM_TRAINING and project.counts(result)["work"] == 20


def test_a_script_run_from_the_built_copy_is_never_stale(project):
    project.with_make({"train.sh": "./app 10"})
    command = 'cd "$PGOLOOP_BUILD" && sh train.sh'
    project.train(command)
    project.edit("train.sh", "10", "20")
    assert project.counts(project.train(command))["work"] == 20


def test_an_input_that_the_build_reads_too_rebuilds(project):
    project.with_make({"step.txt": "5", "work.h": "int work(int);",
                       "Makefile": MAKEFILE.replace("-O2", "-O2 -DSTEP=$(shell cat step.txt)")})
    project.configure(f"[[train]]\ncommand = '{APP}'\ninputs = ['step.txt']").run()
    project.edit("step.txt", "5", "8")
    assert output_of(project.run().path(), 1) == "9\n"


def test_new_files_outside_headers_libraries_and_flags_are_noticed(project, tmp_path):
    project.with_make({"../include/step.h": "#define STEP 3", "work.h": "#include <step.h>\nint work(int);",
                       "Makefile": f"app:\n\t$(CC) -O2 -MMD -isystem {tmp_path}/include $(CFLAGS) *.c {tmp_path}/libx.a -o app\n"})
    project.shell("ar rc ../libx.a")

    def rebuilt():
        return "optimize" in project.run("--recipe", "baseline").ran

    assert rebuilt() and not rebuilt()
    project.edit("../include/step.h", "3", "4")
    assert rebuilt()
    project.write({"extra.c": "int extra;"})
    assert rebuilt()
    project.shell("gcc -c extra.c -o ../x.o && ar rc ../libx.a ../x.o")
    assert rebuilt()
    project.env["CFLAGS"] = "-DX"
    assert rebuilt() and not rebuilt()


def test_a_changed_toolchain_is_noticed(project, tmp_path):
    project.with_make({"../tools/clang": '#!/bin/sh\nexec clang-22 "$@"\n'}).env["CC"] = str(tmp_path / "tools/clang")
    assert project.train()["toolchain"]["clang"] == project.env["CC"]
    assert project.train().ran == []
    project.edit("../tools/clang", "22", "19")
    result = project.train()
    assert result.ran == ALL and result["toolchain"]["version"].startswith("19")


def test_an_edit_during_the_build_is_not_missed(project):
    project.with_cmake({"CMakeLists.txt": CMAKELISTS + """
add_custom_command(TARGET app POST_BUILD COMMAND sed -i s/3/4/ ${CMAKE_SOURCE_DIR}/work.h)"""}).configure("verify = false")
    assert output_of(project.run("--recipe", "baseline").path(), 1) == "4\n"
    assert output_of(project.run("--recipe", "baseline").path(), 1) == "5\n"


def test_a_damaged_output_or_profile_is_made_again(project):
    first = project.with_make().train()
    first.path().write_bytes(b"broken")
    Path(first["profile"]).unlink()
    again = project.train()
    assert Path(again["profile"]).exists() and output_of(again.path(), 1) == "4\n"


@pytest.mark.parametrize("how, whole_group, status", [
    (signal.SIGINT, True, 130), (signal.SIGTERM, False, 143), (signal.SIGKILL, False, -9), (signal.SIGKILL, True, -9)])
def test_a_stopped_run_leaves_no_child_and_goes_on(project, tmp_path, how, whole_group, status):
    stall, pid = tmp_path / "stall", tmp_path / "pid"
    project.with_make({"Makefile": MAKEFILE + "\t@sh stall.sh\n", "stall.sh": f"""
        test -e {stall} || exit 0
        setsid sh -c 'trap "" TERM INT; echo $$ > {pid}; exec sleep 600' & wait
        """})
    command = f"{APP}; touch {stall}"
    process = project.start("run", "--train", command, start_new_session=True,
                            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: pid.exists() and pid.read_text().endswith("\n"))
    (os.killpg if whole_group else os.kill)(process.pid, how)
    process.communicate()
    assert process.returncode == status
    wait_until(lambda: not Path("/proc", pid.read_text().strip()).exists(), seconds=20)
    assert project.pgoloop("show", 1)["status"] == "interrupted"
    stall.unlink()
    project.pgoloop("gc")
    assert project.train(command).ran == ["optimize", "inlines", "audit", "verify"]


def test_runs_at_once_share_their_work(project):
    project.with_make()
    requests = [("--train", APP), ("--train", APP), ("--train", APP + " 7"), ("--recipe", "baseline")]
    for process in [project.start("run", *request) for request in requests]:
        _, stderr = process.communicate()
        assert process.returncode == 0, stderr
    generations = project.pgoloop("list")["generations"]
    assert [g["status"] for g in generations] == ["succeeded"] * 3
    assert {output_of(Path(g["build_dir"]) / "app", 3) for g in generations} == {"21\n"}
    assert project.sql("SELECT count(*) FROM stages WHERE name = 'instrument' AND NOT reused") == [(1,)]
    assert project.sql("PRAGMA integrity_check") == [("ok",)]


def test_a_build_cannot_write_through_to_a_declared_input(project):
    project.with_make({"data/x": "kept", "data/n": "10", "Makefile": MAKEFILE + "\t: > data/x\n"})
    project.configure("""[[train]]\ncommand = 'cd "$PGOLOOP_BUILD"; ./app $(cat data/n)'\ninputs = ['data']""").run()
    assert (project.root / "data/x").read_text() == "kept"
    project.edit("data/n", "10", "20")
    result = project.run()
    assert result.ran == FROM_TRAINING and project.counts(result)["work"] == 20


@pytest.mark.parametrize("files, setup", [
    ({"CMakeLists.txt": CMAKELISTS + "include(../shared/step.cmake)", "../shared/step.cmake": "add_compile_definitions(STEP=3)"}, "true"),
    ({"Makefile": MAKEFILE + "include linked/step.mk", "../shared/step.mk": "CFLAGS += -DSTEP=3"}, "ln -s ../shared linked"),
], ids=["cmake", "make"])
def test_build_files_outside_the_project_are_noticed(project, files, setup):
    project.write({**SOURCES, "work.h": "int work(int);", **files}).shell(setup)
    project.run("--recipe", "baseline")
    project.edit(list(files)[1], "=3", "=4")
    assert output_of(project.run("--recipe", "baseline").path(), 1) == "5\n"


def test_a_file_that_a_workload_once_made_counts_after_an_edit(project):
    project.with_make({"work.h": "int work(int);", "Makefile": MAKEFILE.replace("-O2", "-O2 -DSTEP=$$(cat step || echo 3)")})
    project.train(APP + "; echo 3 > step")
    project.write({"step": "7"})
    assert output_of(project.train().path(), 1) == "8\n"


def test_training_data_is_followed_through_links_folders_and_open_modes(project):
    project.with_cmake({"../far/n": "1", "declared/.keep": "", "globbed/a": "10", "both": "100"}).shell("ln -s ../../far declared/far")
    project.configure(f"""[[train]]\ncommand = 'for n in $(cat declared/far/n globbed/*; cat <> both); do {APP} $n; done'\ninputs = ['declared']""")
    project.write({"../far/n": "1 ", "globbed/a": "10 "}).run()
    for name, text, expected in (("../far/n", "2 ", 112), ("globbed/b", "20 ", 132), ("both", "200", 232)):
        assert project.counts(project.write({name: text}).run())["work"] == expected


def test_editing_a_readme_or_a_training_script_builds_nothing(either):
    either.write({"README.md": "old", "train.sh": f"{APP} 10"})
    either.train("sh train.sh")
    either.write({"README.md": "new"})
    assert either.train("sh train.sh").ran == []
    either.write({"train.sh": f"{APP} 10 # edited"})
    assert either.train("sh train.sh").ran == ["train"]


def test_an_edited_script_in_the_built_copy_builds_nothing(project):
    command = 'cd "$PGOLOOP_BUILD" && sh train.sh'
    project.with_make({"train.sh": "./app 10"}).train(command)
    assert project.write({"train.sh": "./app 10 # edited"}).train(command).ran == ["train"]


def test_a_file_that_make_only_compares_times_with_still_counts(project):
    project.with_make({"step.in": "7", "Makefile": MAKEFILE + "work.o: work.h\nwork.h: step.in\n\tsed -i s/3/$$(cat $<)/ $@\n"})
    os.utime(project.root / "step.in", (1, 1))
    assert output_of(project.run("--recipe", "baseline").path(), 1) == "4\n"
    assert output_of(project.write({"step.in": "8"}).run("--recipe", "baseline").path(), 1) == "9\n"


def save_during_training(project, tmp_path, command, files):
    """Gives the workload, which waits until somebody else has saved the files."""
    started, saved = tmp_path / "started", tmp_path / "saved"
    command += f"; touch {started}; until test -e {saved}; do sleep 0.05; done"
    process = project.start("run", "--train", command)
    wait_until(started.exists)
    project.write(files)
    saved.touch()
    process.communicate()
    return command


def test_a_file_that_is_added_during_training_is_not_the_workloads(project, tmp_path):
    project.with_make({"work.h": "int work(int);", "a.def": "", "Makefile": "CPPFLAGS = -DSTEP=$(words $(wildcard *.def))\n" + MAKEFILE})
    command = save_during_training(project, tmp_path, APP, {"b.def": ""})
    assert output_of(project.train(command).path(), 1) == "3\n"


def test_data_that_is_edited_during_training_trains_again(project, tmp_path):
    command = save_during_training(project.with_make({"n": "10"}), tmp_path, APP + " $(cat n)", {"n": "20"})
    assert project.counts(project.train(command))["work"] == 20


def test_what_a_workload_writes_in_any_way_is_its_own(project):
    project.with_make().write({"../train.py": "import os; open('a.tmp', 'w'); os.rename('a.tmp', 'a'); os.makedirs('d', exist_ok=True); open('d/b', 'a')"})
    command = f"{APP} | tee teed; cp teed copied; mv copied moved; sed -i s/1/2/ teed; sort -o sorted teed; /usr/bin/python3 ../train.py"
    project.train(command)
    assert project.train(command).ran == []


@pytest.mark.parametrize("change", ["ln -sfn v2 sdk/current", "cp sdk/v2/step.h sdk/first/", "mkdir sdk/absent; cp sdk/v2/step.h sdk/absent/"])
def test_what_the_compiler_would_now_find_outside_the_project_is_noticed(either, tmp_path, change):
    either.write({"../sdk/v1/step.h": "#define STEP 3", "../sdk/v2/step.h": "#define STEP 7", "work.h": "#include <step.h>\nint work(int);"})
    either.shell("cd ..; mkdir sdk/first; ln -s v1 sdk/current")
    either.env["CPATH"] = ":".join(f"{tmp_path}/sdk/{name}" for name in ("absent", "first", "current"))
    either.run("--recipe", "baseline")
    assert either.run("--recipe", "baseline").ran == []
    either.shell("cd ..; " + change)
    assert output_of(either.run("--recipe", "baseline").path(), 1) == "8\n"


def test_a_new_file_in_a_linked_folder_is_noticed(project):
    project.with_make({"../plugins/a.c": "int a;", "Makefile": "LDLIBS = $(wildcard plugins/*.c)\n" + MAKEFILE}).shell("ln -s ../plugins plugins")
    project.run("--recipe", "baseline")
    project.write({"../plugins/b.c": "int b;"})
    assert "optimize" in project.run("--recipe", "baseline").ran


@pytest.mark.parametrize("rewrite, is_trusted", [("cat copy > $F", True), ("echo other > $F; sleep 0.1; cat copy > $F", False)])
def test_a_source_that_is_written_back_unchanged_is_no_edit_unless_it_was_otherwise(project, rewrite, is_trusted):
    project.with_cmake({"list": "a", "rewrite.sh": f'F=$1/list; cat $F > copy; {rewrite}', "CMakeLists.txt": CMAKELISTS + """
add_custom_command(TARGET app POST_BUILD COMMAND sh ${CMAKE_SOURCE_DIR}/rewrite.sh ${CMAKE_SOURCE_DIR})"""})
    project.run("--recipe", "baseline")
    assert (project.run("--recipe", "baseline").ran == []) == is_trusted


def test_what_somebody_else_reads_during_a_build_is_no_dependency(project):
    reader = f"cat {project.root}/README {project.root}/pgoloop.toml"
    project.with_make({"README": "old", "Makefile": MAKEFILE + f"\t{reader}\n"}).configure("recipe = 'baseline'").run()
    assert project.write({"README": "new"}).configure("recipe = 'baseline' # edited").run().ran == []


def test_builds_share_one_copy_of_a_large_file_and_never_the_original(project):
    project.with_make({"large": "x" * (2 << 20)})
    first, second = project.run("--recipe", "baseline"), project.train()
    assert first.path("large").samefile(second.path("large"))
    assert not first.path("large").samefile(project.root / "large")

    project.write({"Makefile": MAKEFILE + "\techo more >> large\n"})
    assert project.train().path("large").stat().st_size == (2 << 20) + len("more\n")
    assert (project.root / "large").stat().st_size == 2 << 20


def test_a_source_that_is_saved_while_the_compiler_has_it_open_is_compiled_again(project, tmp_path):
    project.with_cmake({"../edited.c": SOURCES["work.c"].replace("+ 1", "+ 2"), "../tools/clang": f"""
        #!/bin/sh
        case "$*" in *"-c ../source/work.c"*) exec 3< ../source/work.c ;; *) exec clang-22 "$@" ;; esac
        clang-22 "$@" || exit
        test ! -e {tmp_path}/edited.c || mv {tmp_path}/edited.c {project.root}/work.c
        """}).configure("verify = false\ncache.enabled = false").env["CC"] = str(tmp_path / "tools/clang")
    assert output_of(project.run("--recipe", "baseline").path(), 1) == "4\n"
    assert output_of(project.run("--recipe", "baseline").path(), 1) == "5\n"
