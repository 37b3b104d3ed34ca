"""Bazel with no network. scripts/bench uses it too."""

import shlex
import sys
from pathlib import Path

from harness import TOOLS

BAZEL = TOOLS / "bazel"


def offline_bazel(directory):
    """Gives the folder to put on PATH."""
    stub = directory / "rules_python"
    (stub / "python").mkdir(parents=True, exist_ok=True)
    for name in ("WORKSPACE", "python/BUILD"):
        (stub / name).touch()
    (stub / "python" / "defs.bzl").write_text("".join(f"def py_{rule}(**k): native.py_{rule}(**k)\n" for rule in ("binary", "test", "library")))
    overrides = {"rules_cc": "/usr/share/bazel/rules/cc", "bazel_skylib": "/usr/share/bazel/tools/skylib", "rules_python": stub}
    (directory / "offline.bazelrc").write_text("common --noenable_bzlmod --experimental_repository_disable_download\n" + "".join(
        f"common --override_repository={name}={path}\n" for name, path in overrides.items()))
    # Conda's own wrapper splits arguments at spaces, and its helpers run only from inside its prefix.
    command = ["env", f"JAVA_HOME={BAZEL}/lib/jvm", f"{BAZEL}/bin/bazel-real", f"--output_user_root={BAZEL}/share/bazel",
               f"--bazelrc={directory}/offline.bazelrc", "--host_jvm_args=-XX:TieredStopAtLevel=1"]
    (directory / "bazel").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    (directory / "bazel").chmod(0o755)
    return directory


if __name__ == "__main__":
    offline_bazel(Path(sys.argv[1]))
