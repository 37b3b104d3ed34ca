"""A small store with one of everything in it, and each command that writes, with a way to see what it wrote."""

import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from daemon_harness import Daemon
from harness import APP, MAKEFILE, PGOLOOP, ROOT, Project, stripped

INSTALL_RULE = "install: app\n\tinstall -D app $(DESTDIR)/bin/app\n\tinstall -D work.h $(DESTDIR)/include/work.h\n"
SETTINGS = f"[[train]]\ncommand = '{APP} 1000'\n[bench]\ncommand = '{APP}'\nmetric = 'printed'\n[check]\nmax_slowdown = 0.02\n"
OLD = b"old\n"


class DamageNamed(Exception):
    """A command refused, and said that the store is damaged."""


def digest(data):
    return hashlib.sha256(data).hexdigest()[:12]


class World:
    def __init__(self, disk, spare):
        """All that commands write is on `disk`. Their inputs, and the copy that restores it, are in `spare`."""
        self.disk, self.spare = disk, spare
        self.project = Project(disk / "project").with_make({"Makefile": MAKEFILE + INSTALL_RULE}).configure(SETTINGS)
        self.project.env.update(TMPDIR=str(disk / "tmp"), PGOLOOP_MACHINE_LOCK="")
        self.out = disk / "out"
        for folder in ("tmp", "out/bin", "out/include", "empty"):
            (disk / folder).mkdir(parents=True)
        for name in ("file", "bin/app", "include/work.h"):
            (self.out / name).write_bytes(OLD)
        self.fill_store()
        subprocess.run(["cp", "-a", disk, spare / "start"], check=True)
        self.release = self.generation("release")
        self.uploads = self.project.sql("SELECT upload FROM uploads")

    def fill_store(self):
        project, spare = self.project, self.spare
        other = project.copy_to(spare / "other")
        other.train(APP + " 77")
        other.pgoloop("export", "-o", spare / "other.tar.gz")
        other.pgoloop("profile", "export", "-o", spare / "other.profdata")
        other.shell("clang-22 -O2 -g -fno-omit-frame-pointer -Wl,--build-id main.c work.c -o ../deployed")
        for name, turns in (("first", 9_000_000), ("second", 8_000_000)):
            other.pgoloop("record", "-o", spare / f"{name}.zst", "--rate", 2000, "--", spare / "deployed", turns)
        other.shell("clang-22 -O1 -g -Wl,--build-id main.c work.c -o ../unregistered")

        project.run("--recipe", "baseline")
        project.run("--until", "build", "--bundle", spare / "bundle.tar.gz")
        project.run("--label", "release")
        project.shell(f"mkdir {spare}/trainer && cd {spare}/trainer && tar -xzf ../bundle.tar.gz && sh train.sh ../result.tar.gz")
        project.pgoloop("profile", "register", spare / "deployed")
        daemon = Daemon(project).start("--listen", 0)
        project.pgoloop("profile", "upload", spare / "first.zst", "--to", daemon.url)
        project.pgoloop("daemon", "stop")

    def restore(self):
        subprocess.run(["sh", "-c", 'rm -rf "$1"/* && cp -a "$2"/. "$1"', "-", self.disk, self.spare / "start"], check=True)

    def start(self, *arguments, under=()):
        words = [str(word) for word in (*under, PGOLOOP, "--json", *arguments)]
        return subprocess.Popen(words, cwd=self.project.root, env=self.project.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE, text=True, errors="replace", start_new_session=True)

    def ask(self, *arguments):
        """A command that must work, unless it names damage."""
        return answer_of(self.start(*arguments))

    def generation(self, name):
        """Its profile and its program, as they leave the store."""
        self.ask("export", name, "-o", self.spare / "served.tar.gz")
        with tarfile.open(self.spare / "served.tar.gz") as archive:
            manifest = json.load(archive.extractfile("./manifest.json"))
            served = [digest(archive.extractfile("./" + manifest["profile"]).read())] if "profile" in manifest else []
            for output in manifest["report"]["outputs"]:
                (self.spare / "served").write_bytes(archive.extractfile("./" + output["hash"]).read())
                served.append(digest(stripped(self.spare / "served")))
        return served

    def rows(self, query):
        self.ask("list")
        try:
            return self.project.sql(query)
        except sqlite3.DatabaseError as error:
            raise DamageNamed(str(error)) from error

    def new_generation(self):
        return self.generation("new") if self.rows("SELECT 1 FROM labels WHERE label = 'new'") else None

    def written(self):
        return {str(path.relative_to(self.out)): digest(path.read_bytes()) for path in self.out.rglob("*")
                if path.is_file() and not path.name.startswith(".")}

    def packed(self):
        """An archive's bytes have times in them, so this gives its names."""
        if (self.out / "file").read_bytes() == OLD:
            return None
        subprocess.run(["gzip", "-t"], input=(self.out / "file").read_bytes(), check=True)
        with tarfile.open(self.out / "file") as archive:
            return sorted(archive.getnames())

    def whole_trace(self):
        """A recording that was cut short stays, and must not pass for a whole one."""
        importing = self.start("--store", self.spare / "traces", "profile", "import", self.out / "file", "--binary", self.spare / "deployed")
        said = importing.communicate(timeout=120)[1]
        assert importing.returncode in (0, 2, 3), said
        return importing.returncode == 0 and (self.out / "file").read_text().splitlines()[-1][:14]

    def settings_file(self):
        file = self.disk / "empty" / "pgoloop.toml"
        return file.read_bytes() if file.exists() else None


def answer_of(process):
    stdout, stderr = process.communicate(timeout=120)
    if process.returncode in (1, 2) and "damage" in stderr:
        raise DamageNamed(stderr)
    assert process.returncode == 0, f"{process.args} gave {process.returncode}: {stderr}"
    return json.loads(stdout)


@dataclass
class Writer:
    name: str
    arguments: list
    observe: Callable
    weight: int = 4  # builds are slow, so they come less often
    prepare: Callable = lambda: None
    is_served_by_daemon: bool = False
    traces_its_children: bool = False  # so strace cannot


def writers_of(world):
    project, spare, file = world.project, world.spare, world.out / "file"
    new, made, written = ["--label", "new"], world.new_generation, world.written

    def rows(query):
        return lambda: world.rows(query)

    def edit():
        project.edit("work.c", "+ 1", "+ 2")

    def use_released_store():
        shutil.copytree(ROOT / "tests/fixtures/stores/v1", world.disk / "released")

    def released_labels():
        return [each["labels"] for each in world.ask("--store", world.disk / "released", "list", "--all")["generations"]]

    def lose_the_baseline():
        os.truncate(Path(world.ask("show", 1)["build_dir"], "app"), 9)

    def measured():
        return bool(world.rows("SELECT 1 FROM speeds"))

    return [
        Writer("run", ["run", *new], made, 4, edit),
        Writer("run with no change", ["run", *new], made),
        Writer("run --profile", ["run", "--profile", spare / "other.profdata", *new], made, 3),
        Writer("run --from-uploads", ["run", "--from-uploads", "--recipe", "autofdo", *new], made, 2),
        Writer("run --results", ["run", "--results", spare / "result.tar.gz", *new], made, 2),
        Writer("run --bundle", ["run", "--until", "build", "--bundle", file], world.packed, 2),
        Writer("exec", ["exec", "--profile", "release", "--", "sh", "-c", "$CC -O2 main.c work.c -o ../app && mv ../app ../out/bin"],
               lambda: written()["bin/app"] == digest(OLD) or digest(stripped(world.out / "bin/app")), 1),
        Writer("import", ["import", spare / "other.tar.gz", *new], made),
        Writer("profile import", ["profile", "import", spare / "other.profdata", *new], made),
        Writer("profile register", ["profile", "register", spare / "unregistered"], rows("SELECT hash FROM registered_binary ORDER BY 1")),
        Writer("profile upload", ["profile", "upload", spare / "second.zst", "--retries", 0], rows("SELECT upload FROM uploads ORDER BY 1"),
               is_served_by_daemon=True),
        Writer("label", ["label", "new", 1], rows("SELECT * FROM labels ORDER BY 1")),
        Writer("compare", ["compare", 1, "release"], measured, 2),
        Writer("check --promote", ["check", "release", "--baseline", 1, "--promote", "new"], rows("SELECT * FROM labels ORDER BY 1"), 2),
        Writer("tune", ["tune", "--step", "savings", *new], lambda: made() and ((project.root / "tuned.toml").read_text(), made()), 1),
        Writer("bisect", ["bisect", "reference", "release", "--test", f"! grep -q text.hot {APP}", "--output", world.disk / "fix"],
               rows("SELECT DISTINCT 1 FROM bisection WHERE json_extract(report, '$.status') = 'found'"), 1),
        Writer("record", ["record", "-o", file, "--rate", 2000, "--", spare / "deployed", 9_000_000], world.whole_trace, 2,
               traces_its_children=True),
        Writer("gc", ["gc", "--keep", 0, "--cache"], rows("SELECT generation FROM generations ORDER BY 1"), 6),
        Writer("doctor --set-aside", ["doctor", "--store", "--set-aside"], rows("SELECT status FROM generations ORDER BY generation"), 2,
               lose_the_baseline),
        Writer("an upgrade", ["--store", world.disk / "released", "label", "new", 1], released_labels, 3, use_released_store),
        Writer("install", ["install", "release", "--destdir", world.out], written, 6),
        Writer("export", ["export", "release", "-o", file], world.packed),
        Writer("profile export", ["profile", "export", "release", "-o", file], written, 3),
        Writer("profile merge", ["profile", "merge", "release", spare / "other.profdata", "-o", file], written, 2),
        Writer("inlines --export", ["inlines", "release", "--export", file], written, 2),
        Writer("init", ["-C", world.disk / "empty", "init"], world.settings_file, 1, lambda: shutil.copy(project.root / "Makefile", world.disk / "empty")),
    ]
