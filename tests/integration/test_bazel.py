"""Each start of Bazel takes seconds, so each test here checks a lot."""

import json
import re
import shutil

import pytest
from bazel_harness import BAZEL, offline_bazel
from daemon_harness import processes_of
from harness import ROOT, output_of, require_tool
from nginx_harness import free_port, remote_cache


@pytest.fixture
def workspace(project, tmp_path):
    require_tool(BAZEL)
    shutil.copytree(ROOT / "examples" / "bazel", project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".pgoloop"))
    project.env["PATH"] = f"{offline_bazel(tmp_path / 'tools')}:{project.env['PATH']}"
    return project


def inlined(project, result, callee):
    query = "SELECT DISTINCT phase, inliner FROM inline_decisions WHERE generation = ? AND callee = ? AND outcome = 'inlined'"
    return project.sql(query, result["generation"], callee)


def audit_own_build(project, tmp_path, *flags, status=0):
    project.env |= {"CC": "/usr/lib/llvm-22/bin/clang", "PATH": "/usr/lib/llvm-22/bin:" + project.env["PATH"]}
    return project.pgoloop("audit", "--", "bazel", f"--output_base={tmp_path}/own", "build", *flags, "//:wordcount", status=status)


def test_the_instrumented_loops_with_runfiles_a_library_and_the_workspaces_own_config(workspace, tmp_path):
    workspace.write({".bazelrc": "build:mine --copt=-DMINE --copt=-g\n", "words.txt": "1000\n", "BUILD": """
        cc_binary(name = "wordcount", srcs = ["main.c"], copts = ["-Werror"], deps = ["//lib:table"], data = ["words.txt"], linkstatic = False)
        """}).edit("main.c", "static void spell", "#ifndef MINE\n#error\n#endif\nstatic void spell")
    workspace.configure("""
        [build]
        targets = ["//:wordcount"]
        args = ["--config=mine"]
        [[train]]
        command = 'cd "$PGOLOOP_BUILD"; ./wordcount $(cat wordcount.runfiles/*/words.txt)'
        """)
    before = workspace.snapshot()
    result = workspace.run("--recipe", "cs-instr", "--llvm-option=-inline-threshold=300")
    assert workspace.snapshot() == before and not processes_of(workspace)
    assert workspace.counts(result)["lib/table.c;slot_of"] == 1000 and any(workspace.counts(result, True).values())
    assert result["audit"]["status"] == "passed" and result["audit"]["without_profile"] == [] and result["inlines"]["complete"]
    assert {output["path"] for output in result["outputs"]} == {"wordcount", "lib/libtable.so"}
    for argv in workspace.commands(result, "backend"):
        assert "-inline-threshold=300" in argv and any(word.startswith("-fprofile-use=") for word in argv) and "-gline-tables-only" not in argv
    assert workspace.run("--recipe", "cs-instr", "--llvm-option=-inline-threshold=300").ran == []
    workspace.pgoloop("gc")
    assert output_of(result.path("wordcount"), 3) == "3\n"

    workspace.pgoloop("profile", "export", "--for", "bazel", "-o", "pgo/words")
    workspace.shell("echo 'import %workspace%/pgo/words/words.bazelrc' >> .bazelrc")
    assert audit_own_build(workspace, tmp_path, "--config=mine", "--config", "words")["profile_seen"]


def test_samples_reach_postlink_and_a_second_checkout_builds_nothing(workspace, tmp_path):
    with remote_cache(tmp_path / "cache") as url:
        workspace.write({".bazelrc": f"build --remote_cache={url}\n"})
        first = workspace.run("--recipe", "csspgo", "--set", "sampling.rounds=1")
        assert inlined(workspace, first, "count_word") == [("postlink", "loader")] and first["inlines"]["complete"]
        workspace.pgoloop("profile", "export", "-o", tmp_path / "words.prof")

        second = workspace.copy_to(tmp_path / "second")
        second.env = workspace.env
        again = second.run("--profile", tmp_path / "words.prof", "--set", f"build.args=['--execution_log_json_file={tmp_path}/ran.json']")
    ran = json.loads("[" + (tmp_path / "ran.json").read_text().replace("}{", "},{") + "]")
    assert sorted((each["mnemonic"], each["runner"]) for each in ran if "Compile" in each["mnemonic"]) == [
        (mnemonic, "remote cache hit") for mnemonic in ("CcLtoBackendCompile", "CppCompile") for _ in range(2)]
    assert again.path("wordcount").read_bytes() == first.path("wordcount").read_bytes()
    assert again["inlines"]["decisions"] == first["inlines"]["decisions"] and again["staleness"]["share"] == 0

    # The cache has gone by now.
    workspace.pgoloop("inlines", "--export", tmp_path / "all.txt")
    (tmp_path / "ban.txt").write_text("".join(re.findall(r".*: 'count_word' inlined.*\n", (tmp_path / "all.txt").read_text())))
    banned = workspace.run("--profile", "latest", "--replay", tmp_path / "ban.txt", "--replay-mode", "negative")
    assert inlined(workspace, banned, "count_word") == [] and banned["replay"]["applied"] == 1
    assert "without its remote cache" in banned.notes


def test_a_fragment_passes_the_audit_and_stock_flags_do_not(workspace, tmp_path):
    workspace.write({"line.prof": "main:9000:1\n 5: 3000 count_word:3000\ncount_word:3000:3000\n 1: 3000\n"})
    workspace.pgoloop("profile", "import", "line.prof")
    workspace.pgoloop("profile", "export", "--for", "bazel", "-o", "pgo", "--name", "words")
    workspace.write({".bazelrc": "import %workspace%/pgo/words.bazelrc\n"})
    assert audit_own_build(workspace, tmp_path, "--config=words")["status"] == "passed"
    assert "-fno-omit-frame-pointer" in (workspace.root / "pgo" / "words.bazelrc").read_text()
    stock = audit_own_build(workspace, tmp_path, "-c", "opt", "--features=thin_lto", "--fdo_optimize=//pgo:words.afdo",
                            "--copt=-Wno-ignored-optimization-argument", status=3)
    assert "profile" in [mismatch["name"] for mismatch in stock["mismatches"]]


def test_what_is_wrong_with_a_workspace_is_named(workspace):
    for setting, status, cause in [("build.targets=['//:nosuch']", 2, "no such target"),
                                   ("build.args=['--repo_env=CC=/usr/bin/gcc']", 2, "not a clang"),
                                   (f"build.args=['--remote_executor=grpc://127.0.0.1:{free_port()}', '--remote_retries=0']", 1, "can be reached")]:
        assert cause in workspace.run("--set", setting, status=status).complaint
    workspace.env["PATH"] = "/usr/bin:/bin"
    assert "needs bazel" in workspace.run(status=2).complaint


def test_an_edit_to_a_local_repository_outside_the_project_is_noticed(workspace, tmp_path):
    (workspace.root / "lib").rename(tmp_path / "lib")
    (tmp_path / "lib" / "WORKSPACE").touch()
    workspace.write({"WORKSPACE": f'local_repository(name = "lib", path = "{tmp_path}/lib")\n'})
    workspace.edit("BUILD", "//lib:table", "@lib//:table")
    workspace.edit("main.c", "lib/table.h", "table.h")
    (tmp_path / "lib" / "table.c").write_text((tmp_path / "lib" / "table.c").read_text().replace("lib/table.h", "table.h"))
    (tmp_path / "lib" / "BUILD").rename(tmp_path / "linked")
    (tmp_path / "lib" / "BUILD").symlink_to(tmp_path / "linked")
    baseline = ("--recipe", "baseline", "--set", "verify=false", "--set", "record_inlines=false")
    workspace.run(*baseline)
    assert workspace.run(*baseline).ran == []
    workspace.edit(tmp_path / "linked", "srcs =", 'copts = ["-DEDITED"], srcs =')
    assert any(stage["why"] == f"{tmp_path}/lib/BUILD changed" for stage in workspace.run(*baseline, "--dry-run")["stages"])
