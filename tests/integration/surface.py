"""Lists what a program written against pgoloop can rely on, one name to a line.

    PGOLOOP=path/to/pgoloop python3 surface.py > tests/fixtures/released/vN.txt

Run it once for each release. test_released.py holds the current program to every such list.
"""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from daemon_harness import Daemon
from harness import APP, Project

BENCH = ("--bench", APP, "--metric", "printed")
SAMPLED = ("--train", APP + " 20000000", "--recipe", "csspgo", "--set", "sampling.rounds=1", "--set", "sampling.min_density=0")
# The members of these objects are data.
MAPS = ("cuts",)


def commands(project: Project, *command: str) -> Iterator[str]:
    text, _ = project.text(*command, "--help")
    name = " ".join(("pgoloop", *command))
    yield f"command {name}"
    for flags in re.findall(r"^  (-\S+)", text, re.M):
        yield from (f"flag {name} {flag}" for flag in flags.split(","))
    for section in re.findall(r"^Subcommands:\n(.*?)\n\n", text, re.M | re.S):
        for child in re.findall(r"^  (\w\S*)", section, re.M):
            yield from commands(project, *command, child)


def keys_offered(project: Project, *args: str) -> list[str]:
    """The refusal of an unknown key lists the known ones."""
    hint: str = project.run(*args, status=2)["error"]["hint"]
    return hint.removeprefix("use one of: ").split(", ") if hint.startswith("use one of: ") else []


def settings(project: Project) -> Iterator[str]:
    for table in keys_offered(project, "--set", "zzzzzzzz=1"):
        yield f"setting {table}"
        yield from (f"setting {table}.{key}" for key in keys_offered(project, "--set", f"{table}.zzzzzzzz=1"))
    project.write({"unknown.toml": "zzzzzzzz = 1\nextends = 'instr'\n"})
    yield from (f"recipe key {key}" for key in keys_offered(project, "--recipe", "unknown.toml"))
    yield from (f"recipe {name}" for name in keys_offered(project, "--recipe", "zzzzzzzz"))


def fields(path: str, value: object) -> Iterator[str]:
    yield path
    if isinstance(value, dict) and not path.endswith(MAPS):
        for name, member in value.items():
            yield from fields(f"{path}.{name}", member)
    if isinstance(value, list):
        for element in value:
            yield from fields(f"{path}[]", element)


def documents(project: Project, scratch: Path) -> Iterator[str]:
    def of(name: str, *args: object, status: int = 0) -> Iterator[str]:
        return fields(f"json {name} ", project.pgoloop(*name.split(), *args, status=status))

    yield from of("doctor")
    yield from of("run", "--train", APP, "--label", "first")
    yield from of("run", "--replay", "first", "--set", "inlining.savings_multiplier=9")
    yield from of("run", "--train", APP, "--set", "bolt.enabled=true", "--set", "strip=true")
    yield from of("run", *SAMPLED, "--label", "sampled")
    yield from of("run", "--train", APP, "--until", "build", "--bundle", scratch / "bundle.tar.gz")
    yield from of("run", "--train", "false", status=1)
    yield from of("tune", "--train", APP, *BENCH, "--step", "hfsort", "-o", scratch / "tuned.toml")
    project.edit("main.c", "sum += work(i);", "sum += i % 2 ? work(i) : abs(work(-i));")
    yield from of("run", "--profile", "first", "--label", "stale")
    yield from of("run", "--train", APP + " 7", "--label", "edited", "--llvm-option=-inline-threshold=1")
    yield from of("compare", "first", "edited", *BENCH)
    yield from of("check", "first", "--set", "check={baseline='edited', max_size_growth=0.9}", "--promote", "good")
    yield from of("show", "first", "--commands")
    yield from of("inlines", "first", "--callee", "work")
    yield from of("label", "another", "first")
    yield from of("export", "first", "-o", scratch / "first.tar.gz")
    yield from of("import", scratch / "first.tar.gz")
    yield from of("install", "first", "--destdir", scratch / "installed")
    yield from of("profile export", "first", "-o", scratch / "first.profdata")
    yield from of("profile export", "first", "--for", "make", "-o", "fragment")
    yield from of("profile import", scratch / "first.profdata")
    yield from of("profile merge", "first", "edited", "-o", scratch / "merged.profdata")
    yield from of("profile show", "first")
    for name in ("logs", "audit", "inlines"):
        yield from of(name, "first")
    yield from of("list")
    yield from of("jobs")
    yield from of("gc", "--dry-run")

    sampled = project.pgoloop("show", "sampled").path()
    yield from of("record", "-o", scratch / "trace.zst", "--", "sh", "-c", f"{sampled} 20000000 >/dev/null")
    yield from of("profile register", sampled)
    daemon = Daemon(project).start("--listen", 0)
    try:
        yield from fields("json daemon start ", daemon.info)
        yield from of("daemon status")
        yield from of("profile upload", scratch / "trace.zst", "--to", daemon.url)
        yield from routes(daemon)
    finally:
        project.pgoloop("daemon", "stop")
    yield from of("exec", "--profile", "edited", "--", "make", "app")
    yield from of("init")


def routes(daemon: Daemon) -> Iterator[str]:
    for route in daemon.call("GET", "/v1")[1]["routes"]:
        yield f"route {route['method']} {route['path']}"
        if route["method"] == "GET":
            query = "?a=first&b=edited" if "compar" in route["path"] else ""
            status, answer = daemon.call("GET", re.sub(r"\{\w+\}", "1", route["path"]) + query)
            yield from fields(f"json GET {route['path']} {status} ", answer)


def views(project: Project) -> Iterator[str]:
    query = "SELECT v.name, c.name FROM sqlite_master v, pragma_table_info(v.name) c WHERE v.type = 'view'"
    return (f"view {view}.{column}" for view, column in project.sql(query))


def surface(scratch: Path) -> set[str]:
    project = Project(scratch / "project").with_make()
    project.edit("Makefile", "app:", "all: app\ninstall: app\n\tinstall -D app $(DESTDIR)/bin/app\napp:")
    project.edit("main.c", "int main", "static int twice(int x) { return 2 * x; }\nint main")
    project.edit("main.c", '\\n", sum', '\\n", twice(sum)')
    return {line.strip() for line in (*commands(project), *settings(project), *documents(project, scratch), *views(project))}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print("\n".join(sorted(surface(Path(folder)))))
