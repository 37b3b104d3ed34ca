"""The shared cache, against nginx and against servers that misbehave."""

import socket
import threading
import time
from contextlib import suppress

import pytest
from harness import APP, code_of, output_of
from inlining_project import FILES
from nginx_harness import free_port, remote_cache

pytestmark = pytest.mark.own_cache

QUICK = ("--recipe", "baseline", "--set", "verify=false")
TOKEN_RULE = 'if ($http_authorization != "Bearer open-sesame") { return 401; }'


def use(project, url, **variables):
    project.env |= {"PGOLOOP_CACHE_REMOTE": url, **variables}
    return project


def reuse(project, result, kind):
    query = "SELECT reused FROM commands WHERE generation = ? AND stage = 'optimize' AND kind = ? ORDER BY output"
    return [reused for (reused,) in project.sql(query, result["generation"], kind)]


def objects_of(server):
    return {file: file.read_bytes() for file in (server / "files").rglob("*") if file.is_file()}


def test_a_second_checkout_builds_nothing_over_tls_and_an_edit_reuses_the_other_backends(project, tmp_path):
    server = tmp_path / "server"
    project.write({**FILES, "apart.c": "int apart(int x) { return x + 1; }\n"}).edit("Makefile", "remote.o", "remote.o apart.o")
    project.edit("Makefile", " -Rpass=inline -Rpass-missed=inline -Rpass-analysis=inline", "")
    second, third = (project.copy_to(tmp_path / "elsewhere" / name) for name in ("second", "third"))
    with remote_cache(server, TOKEN_RULE, tls=True) as url:
        secrets = {"PGOLOOP_CACHE_TOKEN": "open-sesame\r\n", "SSL_CERT_FILE": str(server / "cert.pem")}
        first = use(project, url + "/team/", **secrets).train()
        project.pgoloop("profile", "export", "-o", tmp_path / "app.profdata")
        again = use(second, url + "/team", **secrets).run("--profile", tmp_path / "app.profdata")
        assert reuse(second, again, "compile") == ["all"] * 3 and reuse(second, again, "link") == ["all"]
        assert code_of(again.path()) == code_of(first.path()) and again["inlines"]["decisions"] == first["inlines"]["decisions"] > 0
        assert "the cache at" not in first.notes + again.notes and "fetched" in again.stderr

        before = objects_of(server)
        third.edit("apart.c", "x + 1", "x + 2")
        edited = use(third, url + "/team", **secrets).run("--profile", tmp_path / "app.profdata", "--set", "cache.read_only=true")
        assert reuse(third, edited, "compile") == ["part", "all", "all"] and reuse(third, edited, "link") == ["part"]
        assert edited["inlines"]["decisions"] == first["inlines"]["decisions"] and edited["inlines"]["complete"]
        assert objects_of(server) == before

        del third.env["SSL_CERT_FILE"]
        assert "certificate that is not trusted" in third.run(*QUICK).notes
    assert not any(b"open-sesame" in file.read_bytes() for file in project.store.rglob("*") if file.is_file() and not file.is_symlink())


@pytest.mark.parametrize("damage", [lambda data: data[:len(data) // 2], lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]])
def test_damage_on_the_server_is_a_miss_and_is_mended(project, tmp_path, damage):
    server = tmp_path / "server"
    checkouts = [project.with_make().copy_to(tmp_path / name) for name in "abcd"]
    with remote_cache(server) as url:
        code = code_of(use(project, url).run(*QUICK).path())
        for is_blob in (True, False):
            for file, data in objects_of(server).items():
                if data.startswith(b"\x28\xb5\x2f\xfd") == is_blob:
                    file.write_bytes(damage(data))
            unlucky, lucky = use(checkouts.pop(), url), use(checkouts.pop(), url)
            result = unlucky.run(*QUICK)
            assert "sent something damaged" in result.notes and reuse(unlucky, result, "compile") == ["none"] * 2
            mended = lucky.run(*QUICK)
            assert reuse(lucky, mended, "compile") == ["all"] * 2 and code_of(result.path()) == code_of(mended.path()) == code


def test_a_server_that_refuses_costs_a_note_and_gets_the_work_later(project, tmp_path):
    project.with_make()
    for number, (rules, token, words) in enumerate([
            (TOKEN_RULE, "wrong", "refused the token in $PGOLOOP_CACHE_TOKEN with status 401"),
            (TOKEN_RULE, "", "$PGOLOOP_CACHE_TOKEN is not set"),
            ("if ($request_method = PUT) { return 507; }", "", "it may be full"),
            ("if ($request_method = PUT) { return 403; }", "reader", "set read_only = true"),
            ("return 502;", "", "502")]):
        project.write({f"new-{number}.h": ""})
        with remote_cache(tmp_path / f"server-{number}", rules) as url:
            result = use(project, url, PGOLOOP_CACHE_TOKEN=token).run(*QUICK)
        assert "the cache at" in result.notes and words in result.notes

    project.write({"last.h": ""})
    with remote_cache(tmp_path / "good", 'if ($http_authorization != "Basic bWU6c2VjcmV0") { return 401; }') as url:
        warm = use(project, url, PGOLOOP_CACHE_TOKEN="me:secret").run(*QUICK)
        other = use(project.copy_to(tmp_path / "other"), url, PGOLOOP_CACHE_TOKEN="me:secret")
        assert reuse(project, warm, "compile") == reuse(other, other.run(*QUICK), "compile") == ["all"] * 2


@pytest.mark.parametrize("drips", [False, True])
def test_a_server_that_hangs_is_given_up_for_the_whole_run(project, drips):
    connections = []

    def serve(listener):
        with suppress(OSError):
            while True:
                connections.append(listener.accept()[0])
                if drips:
                    threading.Thread(target=drip, args=connections[-1:], daemon=True).start()

    def drip(connection):
        with suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\n")
            while True:
                connection.sendall(b"Still: here\r\n")
                time.sleep(0.5)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        result = use(project.with_make(), f"http://127.0.0.1:{listener.getsockname()[1]}").train(APP, "--set", "build.jobs=2")
        listener.shutdown(socket.SHUT_RDWR)
    assert "does not answer in time" in result.notes and output_of(result.path()) == "15250\n" and len(connections) <= 2


def test_what_cannot_work_is_named(project):
    project.with_make()
    for url in ("cache.example.org", "grpc://127.0.0.1:1", "http://me:secret@127.0.0.1:1"):
        complaint = use(project, url).run(*QUICK, status=2).complaint
        assert "remote under [cache]" in complaint and "secret" not in complaint
    use(project, f"http://127.0.0.1:{free_port()}")
    assert "turned off" in project.run(*QUICK, "--set", "cache=false", status=2).complaint
    assert "cannot be reached" in project.run(*QUICK).notes
    project.env["PGOLOOP_CACHE_TOKEN"] = "a\nInjected: b"
    assert "control character" in project.run(*QUICK, status=2).complaint


def test_neither_the_build_nor_the_workload_inherits_the_token(project):
    project.with_make().env["PGOLOOP_CACHE_TOKEN"] = "open-sesame"
    project.edit("Makefile", "\t", '\ttest -z "$$PGOLOOP_CACHE_TOKEN"\n\t')
    assert project.counts(project.train(f'test -z "$PGOLOOP_CACHE_TOKEN" && {APP}', "--set", "verify=false"))["work"] > 0
