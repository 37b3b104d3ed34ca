"""The sampler changes no system call and no core, with its clock and with interrupts alone."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import PGOLOOP, wait_until
from test_record_profile import build


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harmless")
    for name in ("calls", "hazards", "without_perf"):
        build(f"{name}.c", folder / name)
    return folder


@pytest.fixture(params=["clock", "interrupts"])
def record(request, programs, tmp_path):
    def run(*arguments, under=()):
        front = [programs / "without_perf"] if request.param == "interrupts" else []
        command = [*under, *front, PGOLOOP, "record", "-o", "trace.zst", "--report", "report.json", *arguments]
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True, timeout=60)
        done.report = json.loads((tmp_path / "report.json").read_text())
        done.has_clock = "perf_event_open is refused" not in done.stderr
        assert not (done.has_clock and front)
        return done

    return run


@pytest.mark.parametrize("weather", ["calm", "storm"])
def test_each_blocking_call_gives_what_it_gives_alone(record, programs, tmp_path, weather):
    alone = subprocess.check_output([programs / "calls", weather], cwd=tmp_path, text=True).splitlines()
    done = record("--rate=20000", "--", programs / "calls", weather)
    assert len(alone) > 150 and done.report["bursts"] > 20
    comparable = [[line for line in lines if done.has_clock or "mmsg" not in line] for lines in (done.stdout.splitlines(), alone)]
    assert comparable[0] == comparable[1]
    assert (done.report["interrupted"] == 0) == done.has_clock


@pytest.mark.skipif(Path("/proc/sys/kernel/core_pattern").read_text().strip() != "core", reason="cores go elsewhere")
def test_a_crash_leaves_its_whole_core(record, programs, tmp_path):
    assert record("--rate=20000", "--", programs / "hazards", "crash", under=["prlimit", "--core=unlimited"]).report["exit_status"] == 134
    assert next(tmp_path.glob("core*")).stat().st_size > 32 << 20


def test_a_program_that_serves_its_own_page_faults_ends(record, programs):
    done = record("--rate=20000", "--", programs / "hazards", "faults")
    if done.returncode == 3:
        pytest.skip("this user may not use userfaultfd")
    assert done.returncode == 0 and done.report["bursts"] > 20


def test_a_budget_still_samples_more_threads_than_cores(record, programs):
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    few, many = (record("--overhead=2", "--depth=32", "--", programs / "hazards", "crowd", count, under=one_core).report for count in (1, 8))
    assert many["effective_rate"] > few["effective_rate"] / 4


def test_an_attached_program_gets_no_signal_that_it_blocks(record, programs):
    with subprocess.Popen([programs / "hazards", "blocks"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        done = record("--pid", program.pid, "--rate=20000", "--until-dense")
    assert program.returncode == 0 and done.report["dense"] and "which is enough" in done.stderr
    assert (done.report["interrupted"] == 0) == done.has_clock


def test_ctrl_z_lets_an_attached_program_go(tmp_path):
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as program:
        try:
            with subprocess.Popen([PGOLOOP, "record", "-o", tmp_path / "trace", "--pid", str(program.pid)], stderr=subprocess.DEVNULL) as recorder:
                wait_until(lambda: "TracerPid:\t0" not in Path(f"/proc/{program.pid}/status").read_text())
                recorder.send_signal(signal.SIGTSTP)
                ending = os.waitid(os.P_PID, recorder.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT).si_code
                recorder.kill()
            assert ending == os.CLD_EXITED
        finally:
            program.kill()
