"""Bazel with no network, and nginx as its remote cache. scripts/bench uses these too."""

import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from harness import TOOLS, wait_until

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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def remote_cache(directory):
    directory.mkdir()
    port = free_port()
    temporary = " ".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; "
        "root files; dav_methods PUT; create_full_put_path on; client_max_body_size 0; } }")
    with subprocess.Popen([TOOLS / "nginx/usr/sbin/nginx", "-p", directory, "-e", "errors", "-c", "nginx.conf"]) as server:
        try:
            wait_until((directory / "pid").exists)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


if __name__ == "__main__":
    offline_bazel(Path(sys.argv[1]))
