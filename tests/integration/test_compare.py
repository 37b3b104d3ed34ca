"""compare and check. `app` prints a sum that grows with STEP, which stands in for a timing."""

import re
import signal

import pytest
from harness import APP, output_of, wait_until
from inlining_project import FILES
from sampled_project import sample

PRINTED = ("--bench", APP, "--metric", "printed")


def two_generations(project):
    project.with_make().train()
    project.edit("work.h", "STEP 3", "STEP 4")
    project.train()


def test_the_verdict_comes_first_and_then_each_cause(project):
    project.write(FILES).configure("inlining.cost_benefit = false\n").train()
    project.edit("main.c", "200000", "100")
    project.train(APP, "--llvm-option=-import-instr-limit=0", "--llvm-option=-import-hot-multiplier=0")
    result = project.pgoloop("compare", "previous", "latest")
    assert result["speed"] is None and result["changed_files"] == ["main.c"] and result["left_out"] == []
    assert [setting["key"] for setting in result["settings"]] == ["llvm"]
    lost = [(site["callee"], site["a"], site["b"], site["source"]) for site in result["inlines"]["sites"] if site["change"] == "lost"]
    assert lost == [("remote", "postlink", "call", "sum = remote(sum);")]
    assert result["size"]["growth"] < 0 and result["size"]["functions"][0]["name"] == "main"
    assert project.pgoloop("compare", 2, 1)["inlines"]["gained"] == result["inlines"]["lost"] == 1
    same = project.pgoloop("compare", 1, 1)
    assert (same["profile"]["overlap"], same["inlines"]["sites"], same["size"]["functions"]) == (1, [], [])
    assert project.text("compare", 1, 2)[0].startswith("Speed was not measured\n")


def test_overlap_is_llvms_and_kinds_compare_on_what_they_share(project, tmp_path):
    first, second = (sample(project, command=f"{APP} {count}") for count in (3000000, 3000001))
    few, many = (project.train(f"{APP} {count}") for count in (3, 3000000))
    for a, b, kind, words in [(first, second, "--sample", "profile similarity"), (few, many, "--instr", "Edge profile overlap")]:
        told = float(re.search(words + r": ([\d.]+)%", output_of("llvm-profdata-22", "overlap", kind, a["profile"], b["profile"]))[1])
        for names in ((a["generation"], b["generation"]), (a["profile"], b["profile"])):
            assert project.pgoloop("compare", *names)["profile"]["overlap"] == pytest.approx(told / 100)
    shifts = {shift["name"]: shift for shift in project.pgoloop("compare", few["generation"], many["generation"])["profile"]["functions"]}
    assert shifts["cold"]["a"] > 0.01 > shifts["cold"]["b"]

    mixed = project.pgoloop("compare", first["generation"], many["profile"])
    assert mixed["profile"]["overlap_of"] == "functions" and 0.3 < mixed["profile"]["overlap"] < 1 and mixed["size"] is None
    assert len(mixed["left_out"]) == 3
    assert "no build to measure" in project.pgoloop("compare", 1, many["profile"], "--bench", "true", status=2).complaint


def test_contexts_heat_and_cool(project):
    for name, (left, right) in {"a.prof": (900, 100), "b.prof": (100, 900)}.items():
        project.write({name: f"main:1000:1\n 1: left:{left}\n  1: leaf:{left}\n   1: {left}\n 2: right:{right}\n  1: leaf:{right}\n   1: {right}\n"})
    profile = project.pgoloop("compare", "a.prof", "b.prof")["profile"]
    assert profile["functions"] == [] and not project.store.exists()
    assert {(each["name"], each["a"], each["b"]) for each in profile["contexts"]} == {("main > left > leaf", 0.9, 0.1), ("main > right > leaf", 0.1, 0.9)}


def test_a_printed_figure(project):
    two_generations(project)
    speed = project.pgoloop("compare", 1, 2, *PRINTED)["speed"]
    assert (speed["verdict"], speed["interval"], speed["pairs"]) == ("slower", [15250 / 20300] * 2, 9)
    assert project.pgoloop("compare", 1, 1, *PRINTED)["speed"]["verdict"] == "unclear"
    project.configure(f"""
        [bench]
        command = 'echo "rate: 1,0$({APP} | cut -c1-2).5 in 7 s"'
        metric = "printed"
        pattern = 'rate: ([0-9,.]+)'
        higher_is_better = true
        """)
    speed = project.pgoloop("compare", 1, 2)["speed"]
    assert (speed["verdict"], speed["b_median"]) == ("faster", pytest.approx(1020.5))
    assert project.pgoloop("compare", 1, 2, "--no-bench")["speed"] == {**speed, "against": 1}
    small = project.pgoloop("compare", 1, 2, "--bench", f"[ $({APP}) = 15250 ] && echo .9 || echo 1.2", "--set", "bench={pattern='', higher_is_better=false}")
    assert (small["speed"]["verdict"], small["speed"]["a_median"]) == ("slower", pytest.approx(0.9))
    for pair in (("reference", 2), (2, "reference")):
        project.pgoloop("compare", *pair, "--bench", f"grep -q text.hot {APP} && echo rate: 4 || echo rate: 2")
        assert project.pgoloop("show", 2)["speed_over_reference"]["ratio"] == 2
    assert "Too few runs" in project.text("compare", 1, 2, "--budget", "0s")[0]
    for command, cause in [("echo rate: 1,5", "no plain positive number"), ("true", "no figure"), (f"{APP} | grep -q 15250 && echo rate: 1", "status 1 on generation 2")]:
        assert cause in project.pgoloop("compare", 1, 2, "--bench", command, status=1).complaint


@pytest.mark.parametrize("metric", ["time", "cpu", "instructions"])
def test_each_metric_measures_the_build_under_test(project, metric):
    two_generations(project)
    command = f'if [ $({APP}) = 20300 ]; then {APP} 3000000; fi'
    budget = "0s" if metric == "instructions" else "1s"
    speed = project.pgoloop("compare", 1, 2, "--bench", command, "--metric", metric, "--budget", budget, "--set", "bench.warmup=0")["speed"]
    assert speed["metric"] == metric and min(speed["a_median"], speed["b_median"]) > 0
    assert metric != "instructions" or 15e6 < speed["b_median"] - speed["a_median"] < 60e6


def test_a_benchmark_and_a_build_take_turns(project):
    two_generations(project)
    building = project.start("run", "--train", f"touch ../training; until [ -e ../go ]; do sleep 0.05; done; {APP} 7")
    wait_until((project.root / "../training").exists)
    measuring = project.start("compare", 1, 2, "--bench", "touch ../measuring; sleep 600")
    assert any("waiting for" in line for line in measuring.stderr) and not (project.root / "../measuring").exists()
    (project.root / "../go").touch()
    wait_until((project.root / "../measuring").exists)
    assert any("waiting for a benchmark" in line for line in building.stderr)
    measuring.send_signal(signal.SIGTERM)
    building.communicate(timeout=60)
    assert building.returncode == 0


def test_isolate_builds_the_crossed_pairs(project):
    project.with_make().shell("git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm first")
    project.train()
    project.edit("work.h", "STEP 3", "STEP 4")
    latest = project.train(APP + " 7")
    isolation = project.pgoloop("compare", 1, 2, "--isolate", *PRINTED)["isolation"]
    assert (isolation["blame"], isolation["source"]["speed"]["verdict"], isolation["profile"]["speed"]["verdict"]) == ("source", "slower", "unclear")
    assert project.pgoloop("show", isolation["profile"]["generation"])["profile"] == latest["profile"]
    assert project.pgoloop("show")["generation"] == 2
    project.train(APP + " 8")
    assert project.pgoloop("compare", 2, "latest", "--isolate")["isolation"]["blame"] == "profile"
    project.edit("work.h", "STEP 4", "STEP 5")
    assert "source of generation 2" in project.pgoloop("compare", 1, 2, "--isolate", status=2).complaint


def test_a_label_moves_only_to_a_generation_that_passes(project):
    two_generations(project)
    assert "no threshold" in project.pgoloop("check", status=2).complaint
    project.configure("[check]\nmax_slowdown = 0.1\nmax_size_growth = 0.5\nmax_stale = 0.1\nmin_density = 9\nmin_overlap = 0.9\n")
    assert "needs a benchmark" in project.pgoloop("check", status=2).complaint
    assert project.pgoloop("check", 1, "--promote", "release", *PRINTED)["promoted"] == {"label": "release", "from": None}
    failed = project.pgoloop("check", 2, "--promote", "release", "--markdown", "../comment.md", *PRINTED, status=3)
    assert {check["name"]: check["status"] for check in failed["checks"]} == {
        "max_slowdown": "failed", "max_size_growth": "passed", "min_overlap": "passed", "max_stale": "passed", "min_density": "skipped"}
    assert "33.1% slower" in failed.complaint and (project.root / "../comment.md").read_text().startswith("## Generation 2 FAILS")
    assert "ran nothing" in project.pgoloop("check", 2, "--promote", "release", "--bench", "echo 5", "--metric", "printed", status=2).complaint
    assert project.sql("SELECT * FROM labels") == [("release", 1)]
    assert project.pgoloop("check", 2, "--promote", "release", "--set", "check.max_slowdown=0.4", *PRINTED)["promoted"]["from"] == 1
    assert "no generation 'relase'" in project.pgoloop("check", "--baseline", "relase", *PRINTED, status=2).complaint


def test_each_other_threshold_can_fail(project):
    project.write(FILES).run("--profile", "line.prof", "--llvm-option=-disable-sample-loader-inlining", "--set", "inlining.static_thresholds=true")
    project.edit("line.prof", "local:20:10\n 0: 10", "gone:900000:10\n 0: 900000")
    project.run("--profile", "line.prof")
    for setting in ("max_size_growth=0.01", "max_stale=0.1", "min_density=1e9", "min_overlap=0.9"):
        [check] = project.pgoloop("check", "--set", "check." + setting, status=3)["checks"]
        assert (check["name"], check["status"]) == (setting.split("=")[0], "failed")
