"""A toolchain whose profiles pgoloop's own LLVM cannot read: LLVM 22 behind wrappers that raise the format's version."""

import subprocess
from pathlib import Path

import pytest
import sampled_project
from harness import APP

REAL = Path("/usr/lib/llvm-22")
# The tools take only the newer form, and give only that. The version is one byte, which differs by one.
WRAPPER = """#!/usr/bin/python3 -IS
import os, sys, zlib
def shifted(path, step):
    data = bytearray(open(path, "rb").read()) if os.path.isfile(path) else b""
    at = 8 if data[:8] == b"\\xfflprofi\\x81" else 9 if data[2:9] == b"\\xd0\\xb1\\xf4\\xc9\\x94\\xa8\\x53" else None
    if at:
        data[at] += step
        return data
def older(word):
    head, path = word[:word.find("/")], word[word.find("/"):]
    if word.endswith("/list"):
        lines = [older(line) for line in open(word).read().split()]
        open(word, "w").write("\\n".join(lines))
    data = shifted(path, -1) if "/" in word else None
    if not data:
        return word
    copy = "{folder}/%x" % zlib.crc32(data)
    open(copy + str(os.getpid()), "wb").write(data)
    os.rename(copy + str(os.getpid()), copy)
    return head + copy
words, output = sys.argv[1:], None
tool = os.path.basename(sys.argv[0])
if tool == "clang":
    os.execv("{real}/bin/clang", ["{real}/bin/clang", "-resource-dir={folder}/lib/clang/22", *map(older, words)])
for flag in ("-o", "--output"):
    output = words[words.index(flag) + 1] if flag in words else output
status = os.spawnv(os.P_WAIT, "{real}/bin/" + tool, [tool, *(word if word == output else older(word) for word in words)])
if data := status == 0 and output and shifted(output, 1):
    open(output, "wb").write(data)
sys.exit(status)
"""


def mirror(real, folder, but=()):
    folder.mkdir(parents=True)
    for entry in real.iterdir():
        if entry.name not in but:
            (folder / entry.name).symlink_to(entry)


def toolchain_in(folder, wrapped=(), missing=()):
    mirror(REAL / "bin", folder / "bin", but=(*wrapped, *missing))
    mirror(REAL / "lib/clang/22", folder / "lib/clang/22")
    for tool in wrapped:
        (folder / "bin" / tool).write_text(WRAPPER.format(real=REAL, folder=folder))
        (folder / "bin" / tool).chmod(0o755)
    return folder / "bin" / "clang"


@pytest.mark.parametrize("recipe", ["instr", "csspgo"])
def test_the_loop_goes_through_the_toolchain_s_own_tools(project, tmp_path, recipe):
    clang = toolchain_in(tmp_path / "newer", wrapped=("clang", "llvm-profdata", "llvm-profgen"))
    project.with_make(sampled_project.FILES).configure(f'verify = false\n[toolchain]\nclang = "{clang}"\n')
    result = project.train(APP, "--recipe", recipe, *sampled_project.ONE_ROUND)
    project.pgoloop("profile", "export", "-o", tmp_path / "newer.profile")
    shown = subprocess.run([REAL / "bin/llvm-profdata", "show", *["--sample"] * (recipe == "csspgo"), tmp_path / "newer.profile"], capture_output=True, text=True)
    assert "unsupported" in shown.stderr.lower()
    assert project.counts(result)["rare"] > 0 and result["audit"]["status"] == "passed"
    assert project.run("--profile", tmp_path / "newer.profile")["staleness"]["share"] == 0
    assert "rare" in project.text("profile", "show")[0]


def test_the_default_is_the_newest_clang_that_has_its_tools(project, tmp_path):
    lacking = toolchain_in(tmp_path / "lacking", wrapped=["clang"], missing=["ld.lld"])
    (tmp_path / "path").mkdir()
    (tmp_path / "path" / "clang-99").write_text(f'#!/bin/sh\nexec {lacking} "$@"\n')
    (tmp_path / "path" / "clang-99").chmod(0o755)
    project.with_make().env["PATH"] = f"{tmp_path}/path:{project.env['PATH']}"
    baseline = ("--recipe", "baseline", "--set", "verify=false")
    assert project.run(*baseline)["toolchain"]["clang"].endswith("clang-22")
    assert "has no ld.lld" in project.run(*baseline, "--clang", "clang-99", status=2).complaint
