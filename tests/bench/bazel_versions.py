"""What can be run of Bazel 8 and 9 with no network: loading the example, and parsing pgoloop's flags."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from programs import WORK
from tool import ROOT, Table, pgoloop

VERSIONS = ("8.7.0", "9.0.0")
RULES = """
def _nothing(context):
    return []

_labels = attr.label_list(allow_files = True)
_attributes = {"srcs": _labels, "hdrs": _labels, "deps": _labels, "copts": attr.string_list()}
cc_binary = rule(_nothing, attrs = _attributes)
cc_library = rule(_nothing, attrs = _attributes)
fdo_profile = rule(_nothing, attrs = {"profile": attr.label(allow_single_file = True)})
"""


def installed(version: str) -> Path:
    prefix = ROOT / "build-tools" / f"bazel-{version}"
    if not prefix.exists():
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", f"bazel={version}"], check=True, stdout=subprocess.DEVNULL)
    return prefix


def stand_ins(folder: Path, prefix: Path, bazel: list[str]) -> list[str]:
    """For each module that Bazel's own tools depend on."""
    subprocess.run([*bazel, "version"], cwd=folder, check=True, capture_output=True)
    [tools] = prefix.glob("share/bazel/install/*/embedded_tools/MODULE.bazel")
    flags = []
    # One with "repo_name = None" only sets a least version, and overriding a module that nothing uses is an error.
    for name in re.findall(r'bazel_dep\(\s*name = "([^"]+)"(?![^)]*repo_name = None)', tools.read_text()):
        module = folder.with_name("modules") / name
        (module / "cc").mkdir(parents=True, exist_ok=True)
        for file, text in (("MODULE.bazel", f'module(name = "{name}")\n'), ("cc/BUILD", ""), ("cc/defs.bzl", RULES)):
            (module / file).write_text(text)
        flags.append(f"--override_module={name}={module}")
    return flags


def own_flags(project: Path) -> list[str]:
    """Those of the last build, from its log."""
    log = max(project.glob(".pgoloop/stages/*/log"), key=lambda file: ("--cs_fdo_profile" in file.read_text(), file.stat().st_mtime))
    words = shlex.split(re.findall(r"^\$ bazel .* build (.*) -- ", log.read_text(), re.M)[-1])
    return [word for word in words if not word.startswith("--package_path")]


def load_example() -> None:
    """Bazel 7 must be on PATH."""
    project = WORK / "bazel-versions" / "example"
    shutil.rmtree(project.parent, ignore_errors=True)
    shutil.copytree(ROOT / "examples" / "bazel", project, ignore=shutil.ignore_patterns(".pgoloop"))
    pgoloop(project, "run", "--recipe", "cs-instr")
    flags = own_flags(project)
    pgoloop(project, "profile", "export", "--for", "bazel", "-o", "pgo")
    shutil.rmtree(project / ".pgoloop")

    table = Table("Newer Bazel, with bzlmod", ["version", "rules loaded", "flags taken"])
    for version in VERSIONS:
        prefix = installed(version)
        bazel = ["env", f"JAVA_HOME={prefix}/lib/jvm", f"{prefix}/bin/bazel-real", "--batch", f"--output_user_root={prefix}/share/bazel"]
        offline = [*stand_ins(project, prefix, bazel), "--lockfile_mode=off", "--incompatible_autoload_externally=", f"--registry={project.as_uri()}"]
        loaded = subprocess.run([*bazel, "query", *offline, "//..."], cwd=project, stdout=subprocess.PIPE, text=True, check=False).stdout.split()
        parsed = subprocess.run([*bazel, "canonicalize-flags", *offline, "--", *flags], cwd=project, stdout=subprocess.DEVNULL, check=False)
        table.row(version, json.dumps(loaded), f"all {len(flags)}" if parsed.returncode == os.EX_OK else "no")
        table.require(loaded == ["//:wordcount", "//lib:table", "//pgo:pgo_cs"] and parsed.returncode == os.EX_OK, f"the example loads on Bazel {version}")
