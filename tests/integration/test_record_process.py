"""A program behaves under `pgoloop record` as it does alone."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from test_record_profile import build


@pytest.fixture(scope="module")
def behaviour(tmp_path_factory):
    return build("behaviour.c", tmp_path_factory.mktemp("sampler") / "behaviour")


@pytest.fixture
def start(pgoloop_binary, tmp_path):
    """Starts `pgoloop record` in a process group of its own, as a shell would."""
    started = []

    def popen(*arguments):
        command = [pgoloop_binary, "record", "-o", "trace.txt", "--report=report.json", "--rate=10000", *arguments]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        started.append(subprocess.Popen(command, cwd=tmp_path, text=True, process_group=0, **pipes))
        return started[-1]

    yield popen
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def output_of(process, given=""):
    return process.communicate(given, timeout=60)[0]


def ready(process):
    word, pid = process.stdout.readline().split()
    assert word == "ready"
    return int(pid)


def is_finished(directory):
    last_line = (directory / "trace.txt").read_text().splitlines()[-1]
    return last_line.startswith("# end of trace") and json.loads((directory / "report.json").read_text())["bursts"] > 0


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def makes_progress(pid):
    def cpu_ticks():
        return Path(f"/proc/{pid}/stat").read_text().split()[13:15]

    before = cpu_ticks()
    time.sleep(0.15)
    return cpu_ticks() != before


def test_streams_and_status_pass_through(start):
    process = start("--", "sh", "-c", "tr a-z A-Z; echo problem >&2; exit 7")
    output, errors = process.communicate("text", timeout=60)
    assert (process.returncode, output) == (7, "TEXT")
    assert errors.startswith("problem\nrecorded ")


def test_json_is_alone_on_standard_output(start):
    process = start("--json", "--", "sh", "-c", "echo noise; exit 4")
    output, errors = process.communicate(timeout=60)
    assert json.loads(output)["exit_status"] == process.returncode == 4
    assert errors.startswith("noise\n")


@pytest.mark.parametrize("name", ["SEGV", "TERM", "KILL", "TRAP", "PIPE"])
def test_dies_by_the_programs_signal(start, name):
    process = start("--json", "--", "sh", "-c", f"ulimit -c 0; kill -{name} $$")
    number = signal.Signals[f"SIG{name}"]
    assert json.loads(output_of(process))["exit_status"] == 128 + number
    assert process.returncode == -number


def test_inherits_nothing_from_the_sampler(start):
    script = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; ulimit -n; cat /proc/self/timerslack_ns"
    # The C library's own signal 33 is ignored, as after posix_spawn.
    alone = re.sub(r"(?<=SigIgn:\t)\w+", lambda mask: f"{int(mask[0], 16) | 1 << 32:016x}", subprocess.check_output(["sh", "-c", script], text=True))
    assert output_of(start("--", "sh", "-c", script)) == alone


@pytest.mark.parametrize(
    ("name", "expected"),
    [("waits", "interrupted 0\nby a handler 1\n"), ("transfers", "wrong 0\n"), ("signals", "received 500\n")],
)
def test_system_calls_and_signals_are_undisturbed(start, behaviour, tmp_path, name, expected):
    assert output_of(start("--", behaviour, name)) == expected
    assert is_finished(tmp_path)


@pytest.mark.parametrize("style", ["server", "event-loop"])
@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGTERM), (os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_a_signal_reaches_the_program_once(start, behaviour, tmp_path, style, send, number):
    process = start("--", behaviour, style)
    ready(process)
    send(process.pid, number)
    assert (output_of(process), process.returncode) == ("received 1\n", 0)
    assert is_finished(tmp_path)


def test_a_shell_that_dies_first_leaves_its_server_to_finish(start, behaviour, tmp_path):
    process = start("--", "sh", "-c", f"{behaviour} server; true")
    ready(process)
    os.killpg(process.pid, signal.SIGTERM)
    assert (output_of(process), process.returncode) == ("received 1\n", -signal.SIGTERM)
    assert is_finished(tmp_path)


def test_processes_that_outlive_the_command(start, behaviour):
    script = f"exec 3<&0; {behaviour} busy <&3 &"
    brief, patient = start("--", "sh", "-c", script), start("--until-all-exit", "--", "sh", "-c", script)
    ready(brief)
    ready(patient)
    assert (brief.wait(timeout=60), patient.poll()) == (0, None)
    assert output_of(brief) == output_of(patient) == "done 1\n"


def test_job_control(start, behaviour, tmp_path):
    process = start("--", behaviour, "busy")
    program = ready(process)
    os.kill(program, signal.SIGSTOP)
    eventually(lambda: not makes_progress(program))
    os.kill(program, signal.SIGCONT)
    eventually(lambda: makes_progress(program))

    os.killpg(process.pid, signal.SIGTSTP)
    assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
    assert not makes_progress(program)
    os.killpg(process.pid, signal.SIGCONT)
    eventually(lambda: makes_progress(program))
    assert (output_of(process), process.returncode) == ("done 1\n", 0)
    assert is_finished(tmp_path)


@pytest.mark.parametrize("delay", [0, 0.003, 0.007, 0.02])
def test_the_program_outlives_a_killed_sampler(start, behaviour, tmp_path, delay):
    process = start("--depth=1024", "--", behaviour, "busy")
    program = ready(process)
    time.sleep(delay)
    process.kill()
    process.wait()
    eventually(lambda: makes_progress(program))
    assert output_of(process) == "done 1\n"
    assert "# end of trace" not in (tmp_path / "trace.txt").read_text()


def test_the_program_goes_on_after_the_duration(start, behaviour, tmp_path):
    process = start("--duration=200ms", "--", behaviour, "busy")
    program = ready(process)
    eventually(lambda: "TracerPid:\t0\n" in Path(f"/proc/{program}/status").read_text())
    assert (output_of(process), process.returncode) == ("done 1\n", 0)
    assert is_finished(tmp_path)


def test_an_interrupt_ends_an_attached_recording(start, behaviour, tmp_path):
    with subprocess.Popen([behaviour, "busy"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        process = start("--pid", str(ready(program)))
        trace = tmp_path / "trace.txt"
        eventually(lambda: trace.exists() and trace.stat().st_size > 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 0
        assert output_of(program) == "done 1\n"
    assert is_finished(tmp_path)


def test_a_trace_that_cannot_grow_is_an_error_after_the_program_ends(pgoloop_binary, behaviour, tmp_path):
    script = f"ulimit -f 8; exec {pgoloop_binary} record -o trace.txt --rate=10000 -- {behaviour} busy"
    done = subprocess.run(["sh", "-c", script], cwd=tmp_path, input="", capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "done 1")
    assert "trace.txt: File too large" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either a command or --pid"),
        (["--pid=2147483647", "--", "true"], "either a command or --pid"),
        (["--pid=0"], "no process id"),
        (["--pid=2147483647"], "No such process"),
        (["--depth=0", "--", "true"], "--depth must be from 2 to 1024"),
        (["--overhead=nan", "--", "true"], "--overhead must be"),
        (["--duration=soon", "--", "true"], "write it like 30s"),
        (["--", "./missing"], "cannot run ./missing: No such file"),
    ],
)
def test_bad_input_names_cause_and_fix(start, arguments, message):
    process = start(*arguments)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 2
    assert message in errors
    assert "hint: " in errors
