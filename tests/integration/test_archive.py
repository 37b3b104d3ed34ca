"""A generation as one file."""

import io
import json
import tarfile

from harness import APP, CMAKE_START, output_of
from inlining_project import FILES

SHARED = CMAKE_START + "add_library(work SHARED work.c)\nset_target_properties(work PROPERTIES VERSION 1.2 SOVERSION 1)\n" \
                       "add_executable(app main.c)\ntarget_link_libraries(app work)\n"


def test_an_imported_generation_runs_with_its_libraries(project, tmp_path):
    project.with_cmake({"CMakeLists.txt": SHARED}).train()
    project.pgoloop("export", "-o", tmp_path / "g.tar.gz")
    other = project.copy_to(tmp_path / "other")
    project.pgoloop("gc", "--keep", 0)
    imported = other.pgoloop("import", tmp_path / "g.tar.gz", "--label", "nightly")
    assert output_of(imported.path()) == "15250\n" and other.counts(imported)["work"] == 100
    assert other.pgoloop("import", tmp_path / "g.tar.gz")["generation"] == imported["generation"]


def test_it_compares_and_replays_as_the_original(project, tmp_path):
    original = project.write(FILES).run("--profile", "line.prof", "--llvm-option=-inline-threshold=77")
    project.pgoloop("export", "-o", tmp_path / "g.tar.gz")
    other = project.copy_to(tmp_path / "other")
    other.run("--recipe", "baseline")
    other.pgoloop("import", tmp_path / "g.tar.gz", "--label", "nightly")
    other.pgoloop("gc", "--keep", 0)
    assert other.pgoloop("inlines", "nightly")["decisions"] == project.pgoloop("inlines")["decisions"]
    replayed = other.run("--replay", "nightly")
    assert replayed["replay"]["problems"] == [] and replayed["options"]["llvm"] == original["options"]["llvm"]
    compared = other.pgoloop("compare", "nightly", "latest")
    assert (compared["changed_files"], compared["size"]["growth"], compared["inlines"]["sites"]) == ([], 0, [])


def rewritten(source, change_manifest=lambda manifest: None, extra=None, change_file=lambda data: data):
    out = io.BytesIO()
    with tarfile.open(source) as old, tarfile.open(fileobj=out, mode="w:gz") as new:
        for entry in (entry for entry in old if entry.isfile()):
            data = old.extractfile(entry).read()
            if entry.name.endswith(".json"):
                change_manifest(manifest := json.loads(data))
            data = json.dumps(manifest).encode() if entry.name.endswith(".json") else change_file(data)
            entry.size = len(data)
            new.addfile(entry, io.BytesIO(data))
        if extra:
            new.addfile(extra)
    return out.getvalue()


def test_a_damaged_or_escaping_archive_is_refused_and_leaves_nothing(project, tmp_path):
    project.with_make().train(APP)
    project.pgoloop("export", "-o", good := tmp_path / "g.tar.gz")
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    other = project.copy_to(tmp_path / "other")
    escaped = tmp_path / "escaped"
    for data, cause in [
        (good.read_bytes()[:-30], "damaged"),
        (good.read_bytes()[:-8] + bytes(4) + good.read_bytes()[-4:], "damaged"),
        (b"hello", "no gzipped tar"),
        (rewritten(good, change_file=lambda data: data + b"\n"), "missing or damaged"),
        (rewritten(good, extra=tarfile.TarInfo("../escaped")), "no plain file"),
        (rewritten(good, extra=tarfile.TarInfo(str(escaped))), "no plain file"),
        (rewritten(good, extra=link), "no plain file"),
        (rewritten(good, lambda m: m["report"]["outputs"][0].update(path="../../../../../escaped")), "leads outside"),
        (rewritten(good, lambda m: m.update(links={"lib": str(escaped)})), "leads outside"),
        (rewritten(good, lambda m: m["report"].update(flat_profile_hash="../store.db")), "missing or damaged"),
        (rewritten(good, lambda m: m.update(format=2)), "newer pgoloop"),
        (rewritten(good, lambda m: m.update(report=7)), "cannot import"),
    ]:
        (tmp_path / "bad.tar.gz").write_bytes(data)
        assert cause in other.pgoloop("import", tmp_path / "bad.tar.gz", status=2).complaint
    assert not escaped.exists() and not other.store.exists()
