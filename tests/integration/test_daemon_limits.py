"""Slow, idle and greedy clients of the daemon."""

import gzip
import resource
import socket
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from sampled_project import recorded


def connect(daemon, sent):
    client = socket.create_connection(("127.0.0.1", int(daemon.url.rsplit(":")[-1])), timeout=30)
    client.sendall(sent)
    return client


def heard(client):
    with suppress(ConnectionResetError):
        return client.recv(1000)
    return b""


def zstd(data, level=3):
    return subprocess.run(["zstd", f"-{level}", "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


def test_it_answers_and_stops_among_more_idle_clients_than_it_takes(project, daemon):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    daemon.start("--listen", 0)
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(daemon, b"GET /v1/he" * (turn % 2))) for turn in range(1100)]
        assert daemon.call("GET", "/v1/health")[0] == 200
        clients[0].settimeout(2)
        assert heard(clients[0]) == b""
        project.pgoloop("daemon", "stop")
        clients[-1].settimeout(0)
        assert heard(clients[-1]) == b""


def test_slow_uploads_hold_up_no_reader_and_a_silent_stranger_is_dropped(project, daemon):
    daemon.start("--listen", 0)
    with ExitStack() as stack:
        stranger = stack.enter_context(connect(daemon, b"GET /v1/he"))
        build_id, _ = recorded(project)
        head = f"POST /v1/samples?build_id={build_id} HTTP/1.1\r\nAuthorization: Bearer {daemon.token}\r\nContent-Length: 9999\r\n\r\n#"
        for _ in range(60):
            stack.enter_context(connect(daemon, head.encode()))
        assert daemon.call("GET", "/v1/generations")[0] == 200
        with closing(connect(daemon, b"GET /v1 HTTP/1.1\r\n" + b"Name: value\r\n" * 2600 + b"\r\n")) as wordy:
            assert heard(wordy).startswith(b"HTTP/1.1 400")
        assert heard(stranger) == b""
        project.pgoloop("daemon", "stop")
    assert project.sql("SELECT * FROM uploads") == [] and not list((project.store / "tmp").iterdir())


def test_samples_count_once_however_packed_and_may_not_unpack_without_end(project, daemon):
    build_id, trace = recorded(project)
    daemon.start("--listen", 0, "--set", "daemon.max_unpacked='20MB'")
    samples = f"/v1/samples?build_id={build_id}"
    statuses = [daemon.call("POST", samples, body, **headers)[0] for body, headers in [
        (zstd(trace), {}), (trace, {}), (zstd(trace, 9), {}), (zstd(trace[:999]) + zstd(trace[999:]), {}),
        (gzip.compress(trace), {"Content-Encoding": "gzip"})]]
    assert statuses == [201, 200, 200, 200, 200]
    status, answer = daemon.call("POST", samples, zstd(trace + b"\n" * 30_000_000))
    assert status == 413 and "max_unpacked" in answer["error"]["hint"] and len(project.sql("SELECT * FROM uploads")) == 1


def test_a_range_gets_those_bytes(project, daemon):
    profile = Path(project.with_make().train()["profile"])
    whole = profile.read_bytes()
    daemon.start("--listen", 0)

    def part(wanted, **headers):
        return daemon.call("GET", "/v1/profiles/latest", Range="bytes=" + wanted, **headers)

    assert [part(wanted) for wanted in ("0-9", "10-", "-7", "5-99999")] == [(206, whole[:10]), (206, whole[10:]), (206, whole[-7:]), (206, whole[5:])]
    assert part(f"{len(whole)}-")[0] == 416 and part("0-1,5-6") == (200, whole)
    assert [part("1-", **{"If-Range": f'"{tag}"'})[0] for tag in (profile.name, "older")] == [206, 200]
    assert daemon.call("GET", "/v1/health", Range="bytes=0-3")[1]["pid"] == daemon.info["pid"]
