"""Training on a machine that has only a bundle."""

import shutil
import subprocess
from pathlib import Path

from harness import APP, CMAKE_START, MAKEFILE, PGOLOOP, Project
from sampled_project import FILES, calls_counted

SHARED = CMAKE_START + "add_library(work SHARED work.c)\nset_target_properties(work PROPERTIES SOVERSION 1)\n" \
                       "add_executable(app main.c)\ntarget_link_libraries(app work)\n"
BASIC_TOOLS = "sh cat date dirname env find gzip mktemp rm setsid sleep tar timeout touch uname".split()


def train_elsewhere(bundle, machine, status=0, tools=()):
    (machine / "bin").mkdir(parents=True)
    for tool in [*map(shutil.which, BASIC_TOOLS), *tools]:
        (machine / "bin" / Path(tool).name).symlink_to(tool)
    done = subprocess.run(["/bin/sh", "-c", 'tar -xzf "$0" && ./train.sh', bundle], cwd=machine, env={"PATH": f"{machine}/bin"}, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return machine / "pgoloop-result.tar.gz"


def test_a_bundle_gives_the_same_profile_as_training_here(project, tmp_path):
    project.with_cmake({"CMakeLists.txt": SHARED, "data/it's.txt": "70\n"}).configure(f"""
        [[train]]
        command = '''{APP} $(cat "data/it's.txt")'''
        inputs = ["data"]
        weight = 3
        timeout = "1m"
        [[train]]
        server = '''trap '{APP} 5; exit' TERM; touch "$PGOLOOP_BUILD/up"; while :; do sleep 0.05; done'''
        ready = 'rm "$PGOLOOP_BUILD/up"'
        command = '{APP} 2; exit 9'
        allow_failure = true
        """)
    builder = project.copy_to(tmp_path / "builder")
    local = project.run()
    assert builder.run("--until", "build", "--bundle", "bundle.tar.gz").ran == ["reference", "instrument", "bundle"]
    subprocess.run(["shellcheck", "-S", "warning", "-"], check=True, input=subprocess.check_output(["tar", "-xzOf", builder.root / "bundle.tar.gz", "./train.sh"]))
    hidden = builder.store.rename(tmp_path / "hidden")
    first, second = (train_elsewhere(builder.root / "bundle.tar.gz", tmp_path / name) for name in ("machine one", "two"))
    hidden.rename(builder.store)

    resumed = builder.run("--results", first, shutil.copy(first, tmp_path / "again.tar.gz"))
    assert "instrument" not in resumed.ran and builder.counts(resumed)["work"] == 3 * 70 + 5 + 2
    assert Path(resumed["profile"]).read_bytes() == Path(local["profile"]).read_bytes()
    releaser = project.copy_to(tmp_path / "releaser")
    assert releaser.counts(releaser.run("--results", first, "--results", second))["work"] == 2 * 217
    releaser.edit("work.h", "STEP 3", "STEP 4")
    assert "another build" in releaser.run("--results", first, status=2).complaint
    assert "no plain file" in releaser.run("--results", builder.root / "bundle.tar.gz", status=2).complaint


def test_a_failing_workload_gives_no_result(project, tmp_path):
    project.with_make()
    for number, command in enumerate((APP + "; false", "true")):
        project.train(command, "--until", "build", "--bundle", tmp_path / "bundle.tar.gz")
        assert not train_elsewhere(tmp_path / "bundle.tar.gz", tmp_path / str(number), status=1).exists()


def test_a_recipe_of_two_rounds_takes_two_bundles(project, tmp_path):
    project.with_make().configure(f"recipe = 'cs-instr'\n[[train]]\ncommand = '{APP}'\n")
    bundle = ("--until", "build", "--bundle", tmp_path / "bundle.tar.gz")
    project.run(*bundle)
    first = train_elsewhere(tmp_path / "bundle.tar.gz", tmp_path / "one")
    assert "round 2" in project.run("--results", first, status=2).complaint
    assert project.run("--results", first, *bundle)["bundle"]["round"] == 2
    second = train_elsewhere(tmp_path / "bundle.tar.gz", tmp_path / "two")
    assert project.counts(project.run("--results", first, second), context_sensitive=True)["work"] == 100
    assert "no round 3" in project.run("--results", first, second, *bundle, status=2).complaint


def test_a_probed_bundle_needs_only_pgoloop(project, tmp_path):
    project.with_make(FILES).configure(f"recipe = 'csspgo'\n[[train]]\ncommand = '{APP} 20000000'\n")
    project.run("--until", "build", "--bundle", tmp_path / "bundle.tar.gz")
    train_elsewhere(tmp_path / "bundle.tar.gz", tmp_path / "bare", status=1)
    result = project.run("--results", train_elsewhere(tmp_path / "bundle.tar.gz", tmp_path / "one", tools=[PGOLOOP]))
    assert 2.5 < calls_counted(project, result, "common") / calls_counted(project, result, "rare") < 3.5 and "probe-2" not in result.ran


def test_a_bundle_carries_private_libraries_and_theirs(project, tmp_path):
    private = Project(tmp_path / "private").write({"inner.c": "int inner(void) { return 0; }", "outer.c": "int inner(void); int outer(void) { return inner(); }"})
    private.shell("cc -shared -fPIC inner.c -o libinner.so && cc -shared -fPIC outer.c -L. -linner -Wl,-rpath,'$ORIGIN' -o libouter.so")
    project.with_make({"Makefile": f"LDLIBS = -L{private.root} -louter -Wl,-rpath,{private.root}\n" + MAKEFILE})
    project.train(APP, "--until", "build", "--bundle", tmp_path / "bundle.tar.gz")
    private.root.rename(tmp_path / "hidden")
    assert train_elsewhere(tmp_path / "bundle.tar.gz", tmp_path / "machine").exists()
