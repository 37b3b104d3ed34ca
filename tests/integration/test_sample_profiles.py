"""Sample profiles and traces in and out."""

from pathlib import Path

import pytest
from harness import PGOLOOP
from sampled_project import FILES, calls_counted, sample

BUILD = "clang-22 -O2 -g -fpseudo-probe-for-profiling -fno-omit-frame-pointer -Wl,--build-id main.c work.c -o app"
FLAT = "[main:1 @ f]:10:0\n 1: 10\n !CFGChecksum: 7\n"
NESTED = "main:10:0\n 1: f:10\n  1: 10\n  !CFGChecksum: 7\n !CFGChecksum: 8\n"


@pytest.fixture
def recorded(project):
    project.with_make(FILES).shell(f"{BUILD} && ln -s app link && {PGOLOOP} record -o trace --rate 9000 -- ./link 9000000")
    return project


def import_trace(project, name="trace", *args, **options):
    return project.pgoloop("profile", "import", name, "--binary", "app", *args, **options)


def test_a_trace_is_imported_however_it_was_saved(recorded):
    result = import_trace(recorded)
    assert calls_counted(recorded, result, "common") / calls_counted(recorded, result, "rare") == pytest.approx(3, rel=0.1)
    whole = (recorded.root / "trace").read_bytes()
    (recorded.root / "saved").write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"))
    assert import_trace(recorded, "saved")["profile"] == result["profile"]
    import_trace(recorded, "trace", "--ignore-stacks")
    assert [recorded.pgoloop("profile", "show", n)["layout"] for n in (1, "latest")] == ["flat", "nested"]


def test_a_truncated_trace_or_a_rebuilt_binary_is_refused(recorded):
    whole = (recorded.root / "trace").read_bytes()
    for size in (len(whole) // 2, whole.rindex(b"# end")):
        (recorded.root / "cut").write_bytes(whole[:size])
        assert "truncated" in import_trace(recorded, "cut", status=2).complaint
    assert "--binary" in recorded.pgoloop("profile", "import", "trace", status=2).complaint
    recorded.shell(BUILD + " -O1")
    assert "another build" in import_trace(recorded, status=2).complaint
    assert not recorded.store.exists()


def test_generations_merge_flat_and_are_preinlined_again(project):
    first = sample(project)
    shown = project.pgoloop("profile", "show")
    assert (shown["kind"], shown["layout"], shown["preinlined"]) == ("probe", "nested", True) and shown["density"] > 50
    assert any(context["name"] == "common" and context["should_be_inlined"] for context in shown["contexts"])
    project.pgoloop("profile", "export", "--flat", "-o", "flat.prof")
    project.pgoloop("profile", "merge", 1, "flat.prof", "--weight", 1, "--weight", 2, "-o", "all.prof")
    result = project.run("--profile", "all.prof", "--recipe", "csspgo")
    assert "preinline" in result.ran and "probe" not in result.ran
    assert calls_counted(project, result, "rare") == 3 * calls_counted(project, first, "rare")
    assert project.run("--profile", 1)["build_dir"] == first["build_dir"]
    rebuilt = project.run("--profile", 1, "--set", "layout.function_order='hfsort'")
    project.pgoloop("profile", "export", rebuilt["generation"], "--flat", "-o", "again.prof")
    assert (project.root / "again.prof").read_bytes() == (project.root / "flat.prof").read_bytes()
    whole = Path(first["profile"]).read_bytes()
    for size in range(5, len(whole), 61):
        (project.root / "cut.prof").write_bytes(whole[:size])
        assert "cut.prof" in project.pgoloop("profile", "show", "cut.prof", status=2).complaint


@pytest.mark.parametrize("one, other, options, cause", [
    (FLAT, NESTED, "", "flat calling contexts"),
    (NESTED, "main:10:0\n 1: 10\n", "", "count different things"),
    (FLAT, FLAT + " !Attributes: 2\n", "", "preinlined"),
    (FLAT, FLAT.replace("7", "9"), "", "checksums"),
    (NESTED, NESTED, "--use-md5", "MD5"),
    (NESTED, NESTED, "--gen-partial-profile", "partial"),
])
def test_merges_that_would_corrupt_are_refused_in_either_order(project, one, other, options, cause):
    project.write({"a": one, "text": other}).shell(f"llvm-profdata-22 merge --sample --extbinary {options} text -o b")
    for order in ("ab", "ba"):
        assert cause in project.pgoloop("profile", "merge", *order, "-o", "x", status=2).complaint
