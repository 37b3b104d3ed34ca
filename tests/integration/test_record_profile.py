"""What `pgoloop record` writes, as stock llvm-profgen reads it."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "sampler"
PROBED = ["-g", "-fpseudo-probe-for-profiling", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"]
MMAP = re.compile(r"PERF_RECORD_MMAP2 \d+/\d+: \[(\w+)\((\w+)\) @ (\w+) (?:<(\w+)>|00:00 0 0)\]: r-xp (.*)")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(source, output, *flags, version=22):
    run(f"clang-{version}", "-O2", "-pthread", "-Wl,--build-id", *flags, FIXTURES / source, "-o", output)
    return output


@pytest.fixture(scope="module")
def workloads(tmp_path_factory):
    return build("workloads.c", tmp_path_factory.mktemp("sampler") / "workloads", *PROBED)


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "trace.txt"


@pytest.fixture
def record(pgoloop_binary, trace):
    def sample(*command, options=(), output=trace):
        return json.loads(run(pgoloop_binary, "--json", "record", "-o", output, "--rate=4000", *options, "--", *command))

    return sample


def profgen(binary, trace, *options, version=22):
    """The flat profile, as text."""
    profile = trace.with_suffix(".profile")
    flat = ["--format=text", "--csspgo-preinliner=0", "--gen-cs-nested-profile=0"]
    run(f"llvm-profgen-{version}", f"--binary={binary}", f"--perfscript={trace}", "-o", profile, *flat, *options)
    return profile.read_text()


def totals(profile):
    return {name: int(total) for name, total in re.findall(r"^(\S.*):(\d+):\d+$", profile, re.MULTILINE)}


def calls_to(name, profile):
    return sum(map(int, re.findall(rf"^ +[\d.]+: \d+.* {name}:(\d+)", profile, re.MULTILINE)))


def branches_in(report, binary):
    return sum(entry["branches"] for entry in report["binaries"] if entry["path"] == str(binary))


def test_call_ratio_is_right_when_costs_differ_a_hundredfold(record, trace, workloads):
    record(workloads, "ratio", "700")
    profile = profgen(workloads, trace, "--ignore-stack-samples")
    assert calls_to("cheap", profile) / calls_to("costly", profile) == pytest.approx(9, rel=0.1)


@pytest.mark.parametrize("version", [19, 22])
@pytest.mark.parametrize("flags", [["-fuse-ld=lld"], ["-no-pie"]], ids=" ".join)
def test_contexts_reach_main(record, trace, tmp_path, version, flags):
    if not shutil.which(f"llvm-profgen-{version}"):
        pytest.skip(f"LLVM {version} is not installed")
    program = build("workloads.c", tmp_path / "program", *PROBED, *flags, version=version)
    record(program, "ratio", "150")
    contexts = totals(profgen(program, trace, version=version))
    costly = {name: total for name, total in contexts.items() if name.endswith("costly]")}
    right = sum(total for name, total in costly.items() if re.fullmatch(r"\[main:\d+ @ ratio:\d+ @ costly\]", name))
    assert right > 0.99 * sum(costly.values()) > 0


def test_line_based_profile(record, trace, tmp_path):
    program = build("workloads.c", tmp_path / "program", "-g", "-fdebug-info-for-profiling")
    record(program, "ratio", "100")
    functions = totals(profgen(program, trace, "--ignore-stack-samples"))
    assert max(functions, key=functions.get) == "costly"


def test_loop_around_an_unsupported_instruction_stays_hot(record, trace, workloads):
    report = record(workloads, "opaque", "300")
    cut = report["cuts"]["unsupported_instruction"]
    assert cut["mnemonics"]["mov"] > report["bursts"] / 5
    assert report["complete_share_of_predictable"] < 0.8
    assert run("llvm-symbolizer-22", f"--obj={workloads}", cut["places"][0]["address"]).startswith("opaque\n")
    functions = totals(profgen(workloads, trace, "--ignore-stack-samples"))
    assert functions["opaque"] > functions["plain"] / 5


def test_an_unknown_value_ends_a_burst_only_at_a_branch_on_it(record, workloads):
    assert record(workloads, "timed", "150")["complete_share"] > 0.9
    report = record(workloads, "timed-branch", "150")
    assert report["cuts"]["clock_read"]["mnemonics"]["rdtsc"] > 0.9 * report["bursts"]


def test_code_that_no_burst_covers_is_reported(record, workloads):
    dense = record(workloads, "ratio", "200")
    sparse = record("clang-22", "-O2", "-S", "-o", "/dev/null", FIXTURES / "mixed.c", options=["--depth=2"])
    assert dense["uncovered"]["share"] < 0.1 < sparse["uncovered"]["share"]
    assert sparse["uncovered"]["places"][0]["count"] > 0


def test_threads_are_all_sampled(record, trace, workloads):
    report = record(workloads, "threads", "150")
    profile = profgen(workloads, trace)
    assert re.search(r"first_thread:\d+ @ plain\]", profile)
    assert re.search(r"second_thread:\d+ @ costly\]", profile)
    assert report["cpu_seconds"] == pytest.approx(0.3, rel=0.2)


def test_two_processes_of_one_pie_share_a_range(record, trace, workloads, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(workloads)
    record("sh", "-c", f"{workloads} ratio 150 & {link} opaque 150; wait")
    build_id = re.search(r"Build ID: (\w+)", run("llvm-readelf-22", "-n", workloads)).group(1)
    mapped = [(path, found) for *_, found, path in MMAP.findall(trace.read_text())]
    assert [entry for entry in mapped if "workloads" in entry[0]] == [(str(workloads), build_id)]
    functions = totals(profgen(workloads, trace, "--ignore-stack-samples"))
    assert min(functions["costly"], functions["plain"]) > 1000


def test_exec_from_a_second_thread(record, workloads):
    assert branches_in(record(workloads, "exec", "100"), workloads) > 5000


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_libraries_that_take_turns_at_one_address(record, trace, workloads, tmp_path, build_id):
    flags = ["-shared", "-fPIC", f"-Wl,--build-id={build_id}"]
    libraries = [build("library.c", tmp_path / f"lib{steps}.so", *flags, f"-DSTEPS={steps}") for steps in (3, 8)]
    record(workloads, "libraries", "300", *libraries)
    text = trace.read_text()
    sources = Counter(int(source, 16) for source in re.findall(r" (0x\w+)/0x", text))
    ranges = {path: [int(number, 16) for number in numbers] for *numbers, _, path in MMAP.findall(text)}
    for library in libraries:
        start, size, offset = ranges[str(library)]
        listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", library)
        real = {int(at, 16) for at in re.findall(r"^ *(\w+):\s+(?:j|call|ret)", listing, re.MULTILINE)}
        seen = {source - start + offset: count for source, count in sources.items() if 0 <= source - start < size}
        assert set(seen) <= real
        assert sum(seen.values()) > 5000


def test_compressed_trace_and_report(record, workloads, tmp_path):
    packed, report_file = tmp_path / "trace.txt.zst", tmp_path / "report.json"
    report = record(workloads, "ratio", "100", output=packed, options=["--depth=16", "--report", report_file])
    assert json.loads(report_file.read_text()) == report
    lines = run("zstd", "-dc", packed).splitlines()
    samples = [line.split() for line in lines if line.startswith(" 0x")]
    assert lines[0] == "# pgoloop trace 1"
    assert lines[-1] == f"# end of trace: {len(samples)} samples"
    assert max(map(len, samples)) == 16
    assert sum("0xfffffffffffff000" not in entry for sample in samples for entry in sample) == report["branches"]


def test_a_budget_lowers_the_rate(record, workloads):
    free = record(workloads, "ratio", "200")
    limited = record(workloads, "ratio", "200", options=["--overhead=0.5"])
    assert limited["bursts"] < free["bursts"] / 5


def test_sleeping_threads_are_left_alone(record):
    assert record("sleep", "0.3")["bursts"] < 50


def test_attaching_to_a_running_process(pgoloop_binary, trace, workloads):
    with subprocess.Popen([workloads, "threads", "60000"], stdout=subprocess.PIPE) as program:
        try:
            program.stdout.readline()
            run(pgoloop_binary, "record", "-o", trace, "--pid", str(program.pid), "--duration=400ms")
            assert "TracerPid:\t0\n" in Path(f"/proc/{program.pid}/status").read_text()
            assert program.poll() is None
        finally:
            program.kill()
    assert {"plain", "costly"} <= set(totals(profgen(workloads, trace, "--ignore-stack-samples")))
