"""Mismatches planted in real hand-written builds are caught, and sound builds raise nothing."""

import subprocess

import pytest
from harness import APP, CMAKELISTS, SOURCES, Project

LINE = "main:9000:1\n 1: 1\n 2: 3000 work:3000\n 3: 1\nwork:3000:3000\n 0: 3000\n"
PROBE = "main:9000:1\n 1: 1\n !CFGChecksum: 1\nwork:3000:3000\n 1: 3000\n !CFGChecksum: 4294967295\n"
FILES = {
    **SOURCES, "line.prof": LINE, "same.prof": LINE, "other.prof": LINE.replace("3000", "4000"), "probe.prof": PROBE,
    "a.replay": "x: 'work' inlined into 'main' at callsite main:2:61;\n", "b.replay": "\n", "names.map": "name 1a 1b\n",
    "compile.rsp": "-mllvm -inline-threshold=99", "link.rsp": "-mllvm -inline-threshold=99",
    "compile.cfg": "-mllvm -inline-threshold=99",
    "ir.proftext": ":ir\nwork\n742261418966908927\n1\n100\n", "ir2.proftext": ":ir\nwork\n742261418966908927\n1\n200\n",
    "cs.proftext": ":csir\nwork\n1895182923573755903\n1\n100\n",
    "distribute": """#!/usr/bin/python3
import json, subprocess, sys
plan = json.load(open(sys.argv[-1]))
for job in plan["jobs"]:
    subprocess.run(plan["common"]["args"] + job["args"], check=True)
""",
}
LTO = "-O2 -flto=thin"
USE = f"{LTO} -fprofile-sample-use=line.prof"
# Sound on both versions; most rows plant their mismatch on top of these.
C = f"{USE} -gline-tables-only -mllvm -sample-profile-use-profi"
L = f"{USE} -Wl,-mllvm,-sample-profile-use-profi"
PROBED = f"{LTO} -fprofile-sample-use=probe.prof"
DISTRIBUTED = f"{USE} -fthinlto-distributor=./distribute"
REMOTE = "-Wl,--thinlto-remote-compiler-arg=-mllvm,--thinlto-remote-compiler-arg="
THRESHOLD = "inline-threshold"

# compile flags, link flags, the name reported, and what the message must say
MISMATCHES = {
    "profile at compile only": (C, LTO, "profile", "line.prof"),
    "profile at link only": (LTO, L, "profile", "changes nothing"),
    "link without -flto": (C, L.replace("-flto=thin", ""), "profile", "without -flto"),
    "another profile": (C, L.replace("line", "other"), "profile", "other.prof"),
    "another profile in lld's spelling": (C, L + " -Wl,--lto-sample-profile=other.prof", "profile", "other.prof"),
    "-fauto-profile": (f"{LTO} -fauto-profile=line.prof", LTO, "profile", "line.prof"),
    "CS profile at compile only": (f"{LTO} -fprofile-use=cs.profdata", LTO, "profile", "cs.profdata"),
    "another instrumented profile": (f"{LTO} -fprofile-use=ir.profdata", f"{LTO} -fprofile-use=ir2.profdata", "profile", "ir2"),
    "CS counters at compile only": (f"{LTO} -fcs-profile-generate", LTO, "cs-profile-generate", "empty"),
    "CS counters at link only": (LTO, f"{LTO} -fcs-profile-generate", "cs-profile-generate", "mislabelled"),
    "probe profile without probes": (PROBED, PROBED, "pseudo-probes", "-fpseudo-probe-for-profiling"),
    "line profile with probes": (C + " -fpseudo-probe-for-profiling", L, "pseudo-probes", "static functions"),
    "no level at link": (C + " -O3", L.replace("-O2", ""), "optimization-level", "the linker's default"),
    "level in lld's spelling": (C, L + " -Wl,--lto-O1", "optimization-level", "-O1"),
    "option at compile only": (C + " -mllvm -sample-profile-inline-size", L, "sample-profile-inline-size", "the project's own flags"),
    "option at link only": (C, L + " -Wl,-mllvm,-sample-profile-inline-size", "sample-profile-inline-size", "compile with"),
    "plain -mllvm at link": (C + " -mllvm -inline-threshold=99", L + " -mllvm -inline-threshold=99", THRESHOLD, "never reaches"),
    "different values": (C + " -mllvm -inline-threshold=99", L + " -Xlinker -mllvm -Xlinker -inline-threshold=98", THRESHOLD, "98"),
    "the last one wins": (C + " -mllvm -inline-threshold=9 -mllvm -inline-threshold=8", L + " -Wl,-mllvm,-inline-threshold=9", THRESHOLD, "8"),
    "-mllvm beats -plugin-opt": (C + " -mllvm -inline-threshold=9", L + " -Wl,-mllvm,-inline-threshold=8,-plugin-opt=-inline-threshold=9", THRESHOLD, "8"),
    "-Xclang": (C + " -Xclang -mllvm -Xclang --hot-callsite-threshold=7", L, "hot-callsite-threshold", "7"),
    "-plugin-opt": (C, L + " -Wl,--plugin-opt,-profile-summary-cutoff-hot=900000", "profile-summary-cutoff-hot", "900000"),
    "compiler's response file": (C + " @compile.rsp", L, THRESHOLD, "99"),
    "linker's response file": (C, L + " -Wl,@link.rsp", THRESHOLD, "99"),
    "configuration file": (C + " --config ./compile.cfg", L, THRESHOLD, "the clang driver"),
    "profi from a driver flag": (USE + " -fsample-profile-use-profi", USE + " -fsample-profile-use-profi", "sample-profile-use-profi", "unset"),
    "loader inlining off at compile only": (C + " -mllvm -disable-sample-loader-inlining", L, "disable-sample-loader-inlining", "inlines them anyway"),
    "another replay file": (C + " -mllvm -cgscc-inline-replay=a.replay", L + " -Wl,-mllvm,-cgscc-inline-replay=b.replay", "cgscc-inline-replay", "b.replay"),
    "remapping": (C + " -fprofile-remapping-file=names.map", L + " -fprofile-remapping-file=names.map", "sample-profile-remapping-file", "names.map"),
}
SOUND = {
    "the same in both": (C, L),
    "a copy of the profile": (C, L.replace("line", "same")),
    "instrumented profile at compile only": (f"{LTO} -fprofile-use=ir.profdata", LTO),
    "CS round": (f"{LTO} -fprofile-use=ir.profdata -fcs-profile-generate",) * 2,
    "probes at compile only": (PROBED + " -fpseudo-probe-for-profiling", PROBED),
    "-Os is level 2": (C + " -Os", L),
    "other spellings": (C + " -mllvm --sample-profile-inline-size=true -mllvm -inline-threshold -mllvm 0x10",
                        L + " -Wl,-plugin-opt=-sample-profile-inline-size,--mllvm=-inline-threshold=16"),
    "flags of one phase": (C + " -fprofile-sample-accurate -fdebug-info-for-profiling -mllvm -preinline-threshold=9 -mllvm -report-profile-staleness",
                           L + " -fsplit-machine-functions -Rpass=inline -Wl,-mllvm,-import-instr-limit=9"),
    "loader option without a sample profile": (LTO + " -mllvm -sample-profile-inline-size", LTO),
}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("audit") / "project").write(FILES)
    project.shell("for p in ir ir2 cs; do llvm-profdata-19 merge $p.proftext -o $p.profdata; done")
    return project


@pytest.fixture
def own(prepared, tmp_path):
    return prepared.copy_to(tmp_path / "project")


def audit(project, clang, compile_flags, link_flags, *args, status):
    cc = f"/usr/bin/{clang}"
    script = (f"{cc} {compile_flags} -c main.c work.c && llvm-ar-22 rc libwork.a work.o && rm work.o && "
              f"{cc} -fuse-ld=lld {link_flags} main.o -L. -lwork -o app")
    return project.pgoloop("audit", *args, "--", "sh", "-c", script, status=status)


@pytest.mark.parametrize("case", MISMATCHES)
def test_a_planted_mismatch_is_caught(own, clang, case):
    compile_flags, link_flags, name, text = MISMATCHES[case]
    result = audit(own, clang, compile_flags, link_flags, status=3)
    [mismatch] = result["mismatches"]
    assert mismatch["name"] == name and text in result.complaint
    assert mismatch["prelink"]["files"] == ["main.c", "work.c"] and mismatch["postlink"]["files"] == ["app"]


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_build_passes(own, clang, case):
    result = audit(own, clang, *SOUND[case], status=0)
    assert (result["compiles"], result["links"], result["without_profile"]) == (2, 1, [])
    assert not own.store.exists()


def test_stock_clang_22_gives_profi_to_the_compile_alone(own):
    audit(own, "clang-19", USE, USE, status=0)
    assert "-sample-profile-use-profi" in audit(own, "clang-22", USE, USE, status=3).complaint
    [allowed] = audit(own, "clang-22", USE, USE, "--allow=-sample-profile-use-profi", status=0)["mismatches"]
    assert allowed["allowed"]


def test_distributed_backends_get_only_remote_arguments(own):
    compile_flags = C + " -mllvm -inline-threshold=99"
    dropped = audit(own, "clang-22", compile_flags, DISTRIBUTED + " -Wl,-mllvm,-inline-threshold=99", status=3)
    assert "distributed ThinLTO drops" in dropped.complaint and "--thinlto-remote-compiler-arg" in dropped.complaint
    audit(own, "clang-22", compile_flags, f"{DISTRIBUTED} {REMOTE}-inline-threshold=99", status=0)


def test_backends_that_the_build_runs_are_its_postlink(own):
    def script(backend_flags):
        return (f"clang-22 {USE} -c main.c work.c && clang-22 -fuse-ld=lld {USE} -Wl,--thinlto-index-only main.o work.o && "
                f"for m in main work; do clang-22 -O2 {backend_flags} -x ir $m.o -fthinlto-index=$m.o.thinlto.bc -c -o $m.native.o; done && "
                "clang-22 -fuse-ld=lld *.native.o")

    assert own.pgoloop("audit", "--", "sh", "-c", script(""), status=3)["mismatches"][0]["name"] == "profile"
    own.pgoloop("audit", "--", "sh", "-c", script("-fprofile-sample-use=line.prof"))


def test_a_profile_that_is_rewritten_between_the_phases(own, clang):
    script = f"{clang} {C} -c main.c work.c && cp other.prof line.prof && {clang} -fuse-ld=lld {L} main.o work.o"
    assert own.pgoloop("audit", "--", "sh", "-c", script, status=3)["mismatches"][0]["name"] == "profile"


def test_objects_without_the_profile_are_listed(own):
    own.write({"extra.c": "int extra;"}).shell("gcc -c extra.c")
    script = f"clang-22 {LTO} -c work.c && clang-22 -fuse-ld=lld {C} {L} main.c work.o extra.o"
    result = own.pgoloop("audit", "--", "sh", "-c", script)
    assert {entry["file"]: entry["compile_seen"] for entry in result["without_profile"]} == {"extra.o": False, "work.c": True}


def test_a_configured_tree_is_watched_unchanged(own, tmp_path):
    own.write({"CMakeLists.txt": CMAKELISTS}).env["CCACHE_DIR"] = str(tmp_path / "ccache")
    own.shell(f"CC=clang-22 CFLAGS='{LTO} -g -fprofile-sample-use={own.root}/line.prof' LDFLAGS=-fuse-ld=lld cmake -B out -GNinja "
              "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=1 -DCMAKE_C_COMPILER_LAUNCHER=ccache && ninja -C out")
    unwatched = (own.root / "out/app").read_bytes()
    assert "saw no compile" in own.pgoloop("audit", "--", "ninja", "-C", "out", status=3).complaint
    own.shell("ninja -C out clean")
    assert "no link" in own.pgoloop("audit", "--", "ninja", "-C", "out", "work", status=3).complaint
    own.shell("ninja -C out clean")
    result = own.pgoloop("audit", "--", "ninja", "-C", "out", status=3)
    assert result["mismatches"][0]["prelink"]["files"] == ["main.c", "work.c"]
    assert (own.root / "out/app").read_bytes() == unwatched


def test_the_watched_command_runs_as_in_a_shell(project):
    reader = subprocess.Popen(["echo", "typed"], stdout=subprocess.PIPE)
    stdout, stderr = project.text("audit", "--", "sh", "-c", 'cat; printf "<%s>" "$@"; exit 7', "sh", "", "[a,b]", "--json",
                                  stdin=reader.stdout, status=1)
    reader.communicate()
    assert stdout.startswith("typed\n<><[a,b]><--json>") and "exited with status 7" in stderr


def test_a_projects_own_option_fails_the_generation_until_it_is_shared_or_allowed(project):
    project.with_cmake({"CMakeLists.txt": CMAKELISTS + "target_compile_options(work PRIVATE -mllvm -inline-threshold=99)"})
    failed = project.train(status=3)
    assert failed["status"] == "failed"
    assert failed.complaint.splitlines()[:3] == [
        "prelink and postlink disagree on -inline-threshold",
        "  prelink   99     work.c (from the project's own flags)",
        "  postlink  unset  app"]
    assert "[llvm] options" in failed.complaint
    assert project.pgoloop("audit", 1, status=3)["error"] == failed["error"]

    allowed = project.train(APP, "--set", "audit.allow=['inline-threshold']")
    assert allowed.ran == ["audit", "verify"]
    assert "allowed: -inline-threshold is 99" in allowed.notes
    assert project.pgoloop("audit", "latest")["mismatches"][0]["allowed"]
    assert project.train(APP, "--llvm-option=-inline-threshold=99")["audit"]["mismatches"] == []


@pytest.mark.parametrize("steps, inputs", [
    ("llvm-ar-22 rc libm-utils.a odd.o", "libm-utils.a"),
    ("mv odd.o work.o", "work.o"),
    ("mkdir d && llvm-ar-22 rc d/libz9.a odd.o", "-Wl,--library-path=d,--library=z9"),
])
def test_objects_are_followed_however_they_reach_the_link(own, steps, inputs):
    script = (f"clang-22 {LTO} -c main.c work.c && clang-22 {LTO} -DOTHER -g -mllvm -inline-threshold=5 -c work.c -o odd.o && {steps} && "
              f"clang-22 -fuse-ld=lld {LTO} main.o {inputs}")
    assert own.pgoloop("audit", "--", "sh", "-c", script, status=3)["mismatches"][0]["prelink"]["files"] == ["work.c"]
