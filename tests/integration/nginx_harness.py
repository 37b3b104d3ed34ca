"""A real nginx on loopback. Run as a script, it is a cache until its standard input ends; scripts/bench uses that."""

import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from harness import TOOLS, require_tool, wait_until

CACHE = "root files; dav_methods PUT; create_full_put_path on; client_max_body_size 0;"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def nginx(directory, rules, tls=False):
    """Gives its URL. With `tls`, its certificate is in cert.pem."""
    require_tool(TOOLS / "nginx")
    directory.mkdir(exist_ok=True)
    port = free_port()
    if tls:
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test "
                       "-addext subjectAltName=IP:127.0.0.1".split(), cwd=directory, check=True, capture_output=True)
        rules += " ssl_certificate cert.pem; ssl_certificate_key key.pem;"
    temporary = " ".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(f"daemon off; master_process off; pid pid; events {{}} http {{ access_log requests; {temporary} "
                                          f"server {{ listen 127.0.0.1:{port}{' ssl' * tls}; {rules} }} }}")
    with subprocess.Popen([TOOLS / "nginx/usr/sbin/nginx", "-p", directory, "-e", "errors", "-c", "nginx.conf"]) as server:
        try:
            wait_until((directory / "pid").exists)
            yield f"http{'s' * tls}://127.0.0.1:{port}"
        finally:
            server.terminate()


def remote_cache(directory, rules="", tls=False):
    return nginx(directory, CACHE + rules, tls)


if __name__ == "__main__":
    with remote_cache(Path(sys.argv[1])) as url:
        print(url, flush=True)
        sys.stdin.read()
