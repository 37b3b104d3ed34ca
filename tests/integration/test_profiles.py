"""Instrumented profiles in and out."""

from pathlib import Path

import pytest
from harness import APP


def test_export_import_merge_and_show(project):
    first = project.with_make().train(APP + " 10")
    project.train(APP + " 200")
    project.pgoloop("profile", "export", 1, "-o", "one.profdata")
    assert (project.root / "one.profdata").read_bytes() == Path(first["profile"]).read_bytes()
    project.pgoloop("profile", "merge", "one.profdata", "latest", "--weight", 3, "--weight", 1, "-o", "all.profdata")
    imported = project.pgoloop("profile", "import", "all.profdata", "--label", "nightly")
    assert project.counts(imported)["work"] == 230 and imported["build_dir"] is None
    shown = project.pgoloop("profile", "show", "nightly")
    assert shown["kind"] == "instr" and {f["name"]: f["total"] for f in shown["hottest"]}["work"] == 230
    assert project.run("--profile", "nightly")["profile"] == imported["profile"]
    assert project.run("--profile", 1)["build_dir"] == first["build_dir"]


def test_the_second_round_is_used_at_the_link(project, clang):
    result = project.with_make().train(APP, "--recipe", "cs-instr", "--clang", clang)
    assert result["profile_kind"] == "cs-instr"
    assert project.counts(result)["work"] == project.counts(result, context_sensitive=True)["work"] == 100
    assert "-fprofile-use=" + result["profile"] in project.commands(result, "link")[0]


def test_text_carries_a_profile_to_an_older_llvm_however_it_was_saved(project):
    project.with_make().train(APP, "--clang", "clang-22")
    assert "--text" in project.run("--profile", "latest", "--clang", "clang-19", status=2).complaint
    project.pgoloop("profile", "export", "--text", "-o", "app.proftext")
    clean = project.run("--profile", "app.proftext", "--clang", "clang-19")
    assert project.counts(clean)["work"] == 100
    text = project.root / "app.proftext"
    text.write_bytes(b"\xef\xbb\xbf" + text.read_bytes().replace(b"\n", b"\r\n"))
    assert project.run("--profile", "app.proftext", "--clang", "clang-19")["profile"] == clean["profile"]


def test_a_profile_cut_anywhere_is_bad_input(project):
    whole = Path(project.with_make().train()["profile"]).read_bytes()
    for size in [*range(0, len(whole), 56), len(whole) - 8, len(whole) - 1]:
        (project.root / "cut.profdata").write_bytes(whole[:size])
        assert "cut.profdata" in project.run("--profile", "cut.profdata", status=2).complaint
    assert len(project.pgoloop("list")["generations"]) == 1


@pytest.mark.parametrize("content, cause", [
    (b"adcg*22B" + bytes(40), "GCC profile"),
    (b"\x7fELF" + bytes(60), "not a whole LLVM profile"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "git lfs pull"),
    (b"<html>404</html>\n", "not a whole LLVM profile"),
])
def test_a_foreign_file_is_bad_input(project, content, cause):
    (project.with_make().root / "x.profdata").write_bytes(content)
    for command in (["run", "--profile"], ["profile", "import"], ["profile", "show"]):
        assert cause in project.pgoloop(*command, "x.profdata", status=2).complaint
    assert not project.store.exists()


def test_an_oversized_or_empty_profile_is_refused(project):
    project.with_make({"zero.proftext": ":ir\nmain\n1\n1\n0\n"}).shell("truncate -s 5G huge.profdata")
    assert "over the limit of 4.0 GiB" in project.run("--profile", "huge.profdata", status=2).complaint
    (project.root / "huge.profdata").unlink()
    assert "no counts" in project.run("--profile", "zero.proftext", status=3).complaint


def test_kinds_that_do_not_mix_are_not_merged(project):
    project.write({"ir.proftext": ":ir\nmain\n1\n1\n5\n", "front.proftext": "main\n1\n1\n5\n"})
    refused = project.pgoloop("profile", "merge", "ir.proftext", "front.proftext", "-o", "x", status=2)
    assert "ir.proftext (instr)" in refused.complaint and "front.proftext (frontend)" in refused.complaint
