"""The HTTP API, and profiles that stay fresh from uploads."""

import base64
import gzip
import json
import socket
import subprocess

import pytest
from daemon_harness import API
from harness import APP, output_of, wait_until
from sampled_project import calls_counted, recorded

SERVER = """
    #include <netinet/in.h>
    #include <stdio.h>
    #include <unistd.h>
    unsigned table[64];
    __attribute__((noinline)) unsigned search(unsigned x) { return x * 5 + table[x & 63]; }
    __attribute__((noinline)) unsigned checkout(unsigned x) { return x * 7 + table[x & 31]; }
    __attribute__((noinline)) unsigned serve(char kind, unsigned x) {
      for (int i = 0; i < 2000000; ++i) x = kind == 's' ? search(x) : checkout(x);
      return x;
    }
    int main(int argc, char** argv) {
      for (int i = 0; argc > 1 && i < 10; ++i) table[i] = serve('s', i);
      if (argc > 1) return 0;
      struct sockaddr_in at = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
      socklen_t size = sizeof at;
      int door = socket(AF_INET, SOCK_STREAM, 0);
      if (bind(door, (void*)&at, size) || listen(door, 1) || getsockname(door, (void*)&at, &size)) return 1;
      dprintf(1, "%d\\n", ntohs(at.sin_port));
      char kind;
      for (int client = accept(door, 0, 0); read(client, &kind, 1) == 1;) dprintf(client, "%c", 'a' + serve(kind, kind) % 26);
    }
    """


def test_the_openapi_file_and_the_daemon_agree(project, daemon):
    built = project.with_make().train(APP, "--label", "team/release 1")
    daemon.start("--listen", 0)
    assert daemon.url.startswith("http://127.0.0.1:")
    served = {(route["method"].lower(), route["path"], route["owner_only"]) for route in daemon.call("GET", "/v1")[1]["routes"]}
    assert served == {(method, path, operation.get("x-owner-only", False)) for path, item in API["paths"].items()
                      for method, operation in item.items()}
    for method, path, owner_only in served:
        target = path.replace("{generation}", "team/release%201").replace("{job}", "1")
        if method == "get":
            assert daemon.call("GET", target + "?a=1&b=latest&job=1&stage=1&file=main.c")[0] == 200, path
        assert daemon.call(method.upper(), target, Authorization="Bearer wrong")[0] == 401
        assert not owner_only or daemon.call("POST", target, "{}")[0] == 403

    profile = subprocess.check_output(["curl", "-sf", "--noproxy", "*", "-u", f":{daemon.token}", f"{daemon.url}/v1/profiles/latest"])
    assert profile == open(built["profile"], "rb").read()
    order = {"arguments": ["run", "--train", "sleep 600"], "directory": str(project.root), "environment": project.env}
    status, job = daemon.call("POST", "/v1/jobs", json.dumps(order), local=True)
    assert (status, daemon.call("POST", f"/v1/jobs/{job['job']}/cancel", local=True)[1]["state"]) == (202, "cancelled")
    events = daemon.call("GET", "/v1/jobs/1")[1]["events"]
    assert daemon.call("GET", f"/v1/jobs/1?after={events[0]['id']}")[1]["events"] == events[1:]
    assert daemon.call("POST", "/v1/shutdown", local=True)[0] == 202


def test_bad_requests_get_a_clear_4xx(project, daemon, tmp_path):
    build_id, trace = recorded(project)
    daemon.start("--listen", 0, "--set", "daemon.max_upload='1MB'")
    samples = f"/v1/samples?build_id={build_id}"
    order = {"arguments": ["run"], "directory": "/", "environment": {}}
    local = {"local": True}
    for method, target, body, options, status, cause in [
        ("GET", "/v2/jobs", None, {}, 404, "API v1"),
        ("DELETE", "/v1/jobs", None, {}, 405, "method"),
        ("GET", "/v1/jobs?limit=-1", None, {}, 400, "limit"),
        ("GET", "/v1/jobs/1%20OR%201", None, {}, 404, "no job"),
        ("GET", "/v1/profiles/nightly", None, {}, 404, "no generation"),
        ("GET", "/v1/" + "x" * 9000, None, {}, 414, "too long"),
        ("GET", "/v1", None, {"Authorization": "Basic " + base64.b64encode(b"a:b").decode()}, 401, "token"),
        ("POST", "/v1/samples", trace, {}, 400, "build_id"),
        ("POST", "/v1/samples?build_id=abcd", trace, {}, 404, "profile register"),
        ("POST", samples, b"hello", {}, 400, "no trace"),
        ("POST", samples, trace[:len(trace) // 2], {}, 400, "the upload is truncated"),
        ("POST", samples, trace.replace(build_id.encode(), b"00ff"), {}, 400, "none of"),
        ("POST", samples, None, {"Content-Length": str(10**12)}, 413, "max_upload"),
        ("POST", samples, gzip.compress(bytes(5_000_000)), {"Content-Encoding": "gzip"}, 413, "max_upload"),
        ("POST", samples, None, {"Content-Type": "multipart/form-data; boundary=x"}, 415, "--data-binary"),
        ("POST", "/v1/jobs", "[" * 500_000, local, 400, "JSON object"),
        ("POST", "/v1/jobs", json.dumps({**order, "arguments": ["gc"]}), local, 400, "must start with"),
        ("POST", "/v1/jobs", json.dumps({**order, "environment": {"A": 1}}), local, 400, "environment"),
        ("POST", "/v1/jobs", json.dumps(order), {**local, "Pgoloop-Version": "9.9"}, 409, "the client is 9.9"),
    ]:
        code, answer = daemon.call(method, target, body, **options)
        assert (code, cause in json.dumps(answer)) == (status, True), (target[:80], answer)
    with socket.create_connection(("127.0.0.1", int(daemon.url.rsplit(":")[-1]))) as raw:
        raw.sendall(b"nonsense\r\n\r\n")
        assert raw.recv(100).startswith(b"HTTP/1.1 400")
    assert project.sql("SELECT * FROM uploads") == []

    (tmp_path / "big.txt").write_bytes(trace * (20_000_000 // len(trace)))
    assert "max_upload" in project.pgoloop("profile", "upload", tmp_path / "big.txt", "--to", daemon.url, status=2).complaint
    project.env["PGOLOOP_TOKEN"] = "wrong"
    assert "token" in project.pgoloop("record", "--upload", daemon.url, "--", "touch", "ran", status=2).complaint
    assert not (project.root / "ran").exists()
    other = project.copy_to(tmp_path / "other")
    assert "already in use" in other.pgoloop("daemon", "start", "--listen", daemon.url.removeprefix("http://"), status=2).complaint


def test_a_sampled_server_gets_its_next_generation_on_schedule(project, daemon, tmp_path):
    project.write({"app.c": SERVER, "Makefile": "app: app.c\n"})
    first = project.train(APP + " train", "--recipe", "csspgo", "--set", "sampling.keep_frame_pointers=true")
    assert calls_counted(project, first, "checkout") == 0
    output_of("llvm-strip-22", first.path(), "-o", tmp_path / "deployed")
    project.configure("[daemon]\nlisten = '0'\nrefresh_every = '1s'\nrefresh_label = 'fresh'\n")
    daemon.start()

    with subprocess.Popen([tmp_path / "deployed"], stdout=subprocess.PIPE) as server:
        with socket.create_connection(("127.0.0.1", int(server.stdout.readline()))) as load:
            recorder = project.start("--json", "record", "--pid", server.pid, "--rate", 10000, "--until-dense", "--upload", daemon.url)
            while recorder.poll() is None:
                load.sendall(b"c")
                assert load.recv(1).isalpha()
    assert json.loads(recorder.communicate()[0])["upload"]["samples"] > 20 and not list(project.root.glob("*.zst"))

    wait_until(lambda: daemon.call("GET", "/v1/generations/fresh")[0] == 200, 120)
    fresh = project.pgoloop("show", "fresh")
    assert calls_counted(project, fresh, "checkout") > 100 and calls_counted(project, fresh, "search") == 0
    assert fresh["audit"]["status"] == "passed" and fresh["uploads"] == 1 and "preinline" in fresh.ran
    assert project.run("--from-uploads")["generation"] == fresh["generation"]
    assert project.pgoloop("gc", "--keep", 0)["removed"] == []
    project.configure("[retention]\nsampled_within = '1ms'\n")
    assert project.pgoloop("gc", "--keep", 0)["removed"] == [first["generation"]]


def test_a_twin_takes_uploads_that_count_once_and_decay(project, daemon, tmp_path):
    factory = project.copy_to(tmp_path / "factory")
    build_id, trace = recorded(factory)
    project.write({name: (factory.root / name).read_text() for name in ("Makefile", "main.c", "work.c")})
    daemon.start("--listen", 0)
    upload = ("profile", "upload", tmp_path / "trace.txt", "--to", daemon.url)
    assert build_id in project.pgoloop(*upload, status=2).complaint
    assert "no usable samples" in project.run("--from-uploads", status=3).complaint
    binary = factory.pgoloop("show").path()
    output_of("llvm-strip-22", binary, "-o", tmp_path / "stripped")
    assert "no debug information" in project.pgoloop("profile", "register", tmp_path / "stripped", status=2).complaint
    project.pgoloop("profile", "register", binary)

    # The daemon is away at first, and the upload outlasts that.
    project.pgoloop("daemon", "stop")
    sender = project.start("--json", *upload)
    assert "trying again" in sender.stderr.readline()
    daemon.start("--listen", daemon.url.removeprefix("http://"))
    assert not json.loads(sender.communicate()[0])["duplicate"] and project.pgoloop(*upload)["duplicate"]

    def weight_of_all():
        return calls_counted(project, project.run("--from-uploads", "--recipe", "no-loader-inline"), "rare")

    assert "profgen_options" in project.run("--from-uploads", "--set", "sampling.profgen_options=['--nosuch']", status=2).complaint
    one = weight_of_all()
    project.pgoloop("gc")
    assert project.pgoloop(*upload)["duplicate"] and weight_of_all() == one
    project.sql("UPDATE upload SET received_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-14 days')")
    assert daemon.call("POST", f"/v1/samples?build_id={build_id}", trace + b"# again\n")[0] == 201
    # Weights of 1/4 and 1 become 1 and 4.
    assert weight_of_all() == pytest.approx(5 * one, rel=0.02)
    project.configure("[uploads]\nhalf_life = '1d'\n")
    assert weight_of_all() == one
    assert project.sql("SELECT state FROM uploads ORDER BY received_at") == [("expired",), ("merged",)]


def test_stopping_a_daemon_that_is_already_stopping_succeeds(project, daemon):
    for _ in range(5):
        daemon.start()
        for stopper in [project.start("daemon", "stop") for _ in range(6)]:
            complaint = stopper.communicate(timeout=60)[1]
            assert stopper.returncode == 0, complaint
