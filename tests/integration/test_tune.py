"""BOLT, stripping and the search."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import APP, CMAKE_START, MAKEFILE, output_of
from sampled_project import FILES

BOLT = ("--set", "bolt.enabled=true")
SHARED = CMAKE_START + "add_library(work SHARED work.c)\nadd_executable(app main.c)\ntarget_link_libraries(app work)\ninstall(TARGETS app work)\n"
# Prints a cost that falls when the program has been through BOLT.
LIKES_BOLT = ("--metric", "printed", "--bench", f"{APP} && if grep -q bolt_info {APP}; then echo 90; else echo 100; fi")
THROWS = """#include <stdexcept>
#include <string>
[[gnu::noinline]] int size_of(const char* text, int limit) {
  std::string copy = text;
  if (limit == -1) throw std::range_error(copy);
  if (limit == -2) throw std::logic_error(copy + "!");
  return (copy + text).size() % limit;
}
int main(int, char** words) {
  int sum = 0;
  for (int i = 1; i < 3000000; ++i) sum += size_of(words[0], i);
  return sum == 0;
}
"""


def is_bolted(binary):
    return b".bolt.org.text" in binary.read_bytes()


def test_bolt_and_strip_reach_the_build_and_the_installation(project, tmp_path):
    project.with_cmake({"CMakeLists.txt": SHARED, "mine.toml": "strip = true\nstages = ['instrument', 'train', 'merge', 'optimize', 'bolt']\n"})
    result = project.train(APP, "--recipe", "mine.toml")
    assert result.ran[-5:] == ["bolt-instrument", "bolt-train", "bolt", "verify", "strip"] and output_of(result.path()) == "15250\n"
    assert str(result.path("libwork.so")) in output_of("ldd", result.path()) and "main" in output_of("llvm-nm-22", result.path("app.debug"))
    assert b".symtab" not in result.path().read_bytes() and project.train(APP, "--recipe", "mine.toml").ran == []

    assert project.pgoloop("compare", 1, 1)["size"]["functions"] == []
    project.pgoloop("install", "--destdir", tmp_path / "root")
    prefix = tmp_path / "root/usr/local"
    assert all(map(is_bolted, (result.path(), result.path("libwork.so"), prefix / "bin/app", prefix / "lib/libwork.so")))
    assert output_of("env", f"LD_LIBRARY_PATH={prefix}/lib", prefix / "bin/app") == "15250\n"
    assert len(list((tmp_path / "root/usr/lib/debug/.build-id").glob("*/*.debug"))) == 2


@pytest.mark.parametrize("recipe", ["baseline", "csspgo"])
def test_bolt_from_our_samples(project, recipe):
    result = project.with_make(FILES).train(APP, "--recipe", recipe, "--set", "sampling.rounds=1", "--set", "bolt={enabled=true, profile='samples'}")
    counts = (project.store / "objects" / result["bolt"][0]["counts"]).read_text().splitlines()
    assert is_bolted(result.path()) and max(int(line.split()[-1]) for line in counts if " rare 0 " in line) > 1000


def test_bolt_meets_no_jump_past_the_end_of_a_function(project):
    """With probes, the block after a call that throws stays, empty. llvm-bolt can crash on a jump to it."""
    project.write({"Makefile": "CXXFLAGS = -O2\napp: app.cpp\n", "app.cpp": THROWS})
    result = project.train(APP, "--recipe", "csspgo", "--set", "sampling.rounds=1", *BOLT)
    assert is_bolted(result.path()) and "jump past end" not in project.text("logs")[0]


@pytest.mark.parametrize("command, status, words", [
    (f"{APP}; grep -c bolt_info {APP} || true", 3, "prints something else"),
    (f"{APP}; ! grep -q bolt_info {APP} || grep -q bolt.instr {APP}", 3, "after BOLT, the workload exited"),
    (f"{APP}; date +%N", 0, "its output varies")])
def test_a_result_that_behaves_differently_is_refused(project, command, status, words):
    assert words in project.with_make().train(command, *BOLT, status=status).stderr


def test_the_search_keeps_what_wins_and_writes_it_as_a_recipe(project):
    project.with_make({"Makefile": MAKEFILE})
    steps = [word for name in ("inline-more", "bolt", "hfsort", "cs-instr") for word in ("--step", name)]
    tuned = project.pgoloop("tune", "--train", APP, *LIKES_BOLT, *steps, "--label", "best")
    assert [(each["name"], each["outcome"]) for each in tuned["tune"]["candidates"]] == [
        ("instr+bolt", "winner"), ("instr+bolt+hfsort", "dropped"), ("instr+bolt+inline-more", "dropped"),
        ("instr", "start"), ("instr+inline-more", "dropped"), ("cs-instr", "dropped")]
    assert tuned["tune"]["speed"]["ratio"] == pytest.approx(100 / 90) and is_bolted(tuned.path()) and tuned["labels"] == ["best"]
    assert project.pgoloop("show")["generation"] == tuned["generation"] and tuned["inlines"]["complete"]
    assert project.train(APP, "--recipe", "tuned.toml").path().read_bytes() == tuned.path().read_bytes()
    assert tuned.path().stat().st_size < 100_000
    (project.root / "tuned.toml").unlink()
    assert project.train(APP, "--replay", "best").path().read_bytes().count(b".bolt.org.text") > 0
    assert "over the limit" in project.pgoloop("tune", "--train", APP, *LIKES_BOLT, "--step", "hfsort", "--max-size", "10", status=3).complaint
    modest = project.pgoloop("tune", "--train", APP, *LIKES_BOLT, "--step", "bolt", "--min-gain", "0.12")["tune"]
    assert (modest["winner"], modest["candidates"][1]["outcome"]) == ("instr", "not confirmed")
    assert "0.02 for 2%" in project.pgoloop("tune", "--train", APP, *LIKES_BOLT, "--min-gain", "2", status=2).complaint
    limited = project.pgoloop("tune", "--train", APP, *LIKES_BOLT, "--step", "bolt", "--max-size-growth", "0.01")["tune"]
    assert (limited["winner"], limited["candidates"][1]["outcome"]) == ("instr", "too large")


@pytest.mark.parametrize("shell", ["sh ", "sh <"])
def test_a_measurement_is_reused_until_the_benchmark_changes(project, shell):
    project.with_make().configure(f"[[train]]\ncommand = '{APP}'\n")
    script, runs = project.root.parent / "bench.sh", project.root.parent / "runs"
    counts = []
    for comment in ("", "", "# edited"):
        # How often it runs under the sampler depends on the clock.
        text = f"grep -q 'TracerPid:.0' /proc/self/status && echo >> {runs}; {APP} 1 >/dev/null; echo 1 {comment}"
        if not script.exists() or comment:
            script.write_text(text)
        runs.write_text("")
        project.pgoloop("tune", "--metric", "printed", "--bench", f"{shell}{script}", "--step", "hfsort")
        counts.append(len(runs.read_text()))
    assert counts[1] < counts[0] == counts[2]


def test_every_step_builds_and_a_stopped_search_goes_on(project):
    project.with_make(FILES).configure(f"[[train]]\ncommand = '{APP}'\n")
    likes_samples = ("--metric", "printed", "--bench", f"if grep -q pseudo_probe {APP}; then echo 90; else echo 100; fi")
    search = project.start("tune", *likes_samples)
    assert any("trying csspgo+bolt" in line for line in search.stderr)
    search.send_signal(signal.SIGTERM)
    search.communicate(timeout=60)
    resumed = project.pgoloop("tune", *likes_samples)
    assert "started" not in resumed.stderr.split("trying csspgo after")[1].split("trying csspgo+bolt")[0] and resumed["tune"]["winner"] == "csspgo"
    assert resumed["sampling"] and resumed["reach"]
    project.pgoloop("profile", "export", "--flat", "-o", "../flat.prof")
    assert not project.pgoloop("profile", "show", "../flat.prof")["preinlined"]
    counted = project.pgoloop("tune", "--metric", "printed", "--bench", APP + " 1; echo 1", *(f"--step={name}" for name in ("no-cost-benefit", "ext-tsp", "split-functions")))
    outcomes = {each["outcome"] for result in (resumed, counted) for each in result["tune"]["candidates"]}
    assert outcomes - {"unlikely", "not allowed"} == {"winner", "start", "dropped"}


def test_a_lucky_candidate_is_not_confirmed_and_the_budget_holds(project):
    project.with_make().configure(f"[[train]]\ncommand = '{APP}'\n")
    lucky = f"if grep -q bolt_info {APP} && echo >> ../runs && [ $(wc -l < ../runs) -le 11 ]; then echo 90; else echo 100; fi"
    tuned = project.pgoloop("tune", "--metric", "printed", "--bench", lucky, "--step", "bolt")
    assert [each["outcome"] for each in tuned["tune"]["candidates"]] == ["winner", "not confirmed"] and not is_bolted(tuned.path())
    hurried = project.pgoloop("tune", "--bench", APP, "--budget", "0s")["tune"]["candidates"]
    assert {each["outcome"] for each in hurried[1:]} - {"unlikely", "not allowed"} == {"no time"}
    assert "status 127" in project.pgoloop("tune", "--bench", "./typo", "--label", "release", status=1).complaint
    assert "ran nothing from the build" in project.pgoloop("tune", "--bench", "true", status=2).complaint and project.sql("SELECT * FROM labels") == []
    assert "needs a benchmark" in project.pgoloop("tune", status=2).complaint
    assert "will not write" in project.pgoloop("tune", "--bench", APP, "-o", "pgoloop.toml", status=2).complaint


def test_a_search_keeps_its_workloads_when_the_project_enables_bolt(project):
    project.with_make().configure("bolt.enabled = true\n")
    tuned = project.pgoloop("tune", "--train", APP, *LIKES_BOLT, "--step", "hfsort")
    assert [each["outcome"] for each in tuned["tune"]["candidates"]] == ["winner", "dropped"]


def test_a_bolt_option_leaves_a_default_that_it_only_contains(project):
    project.with_make().train(APP, *BOLT, "--set", "bolt.options=['-skip-funcs=my-split-functions']")
    assert " -split-functions " in project.text("logs", "--stage", "bolt")[0]


def test_a_new_llvm_bolt_rewrites_again(project, tmp_path):
    real, tools = Path("/usr/lib/llvm-22"), tmp_path / "llvm/bin"
    tools.mkdir(parents=True)
    # The tools are those beside the real resource folder, so that one cannot be a link.
    shutil.copytree(real / "lib", tools.parent / "lib", symlinks=True, copy_function=os.symlink)
    for library in (real / "lib").glob("*.so*"):
        (tools.parent / "lib" / library.name).unlink()
        (tools.parent / "lib" / library.name).symlink_to(library)
    for tool in (real / "bin").iterdir():
        (shutil.copy if tool.name == "clang" else os.symlink)(tool, tools / tool.name)
    arguments = (APP, *BOLT, "--clang", tools / "clang")
    project.with_make().train(*arguments)
    (tools / "llvm-bolt").unlink()
    (tools / "llvm-bolt").write_text(f'#!/bin/sh\nexec {real}/bin/llvm-bolt "$@"\n')
    (tools / "llvm-bolt").chmod(0o755)
    again = project.train(*arguments)
    assert "bolt" in again.ran
    assert "optimize" not in again.ran
