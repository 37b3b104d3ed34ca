"""Injects seeded faults into every command that writes: store_faults.py COUNT SEED [COMMAND...]

It mounts a small disk, so run it under `unshare -rm`. It prints a tally, and each broken promise.
"""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from daemon_harness import Daemon, processes_of
from fault_world import DamageNamed, World, answer_of, writers_of
from harness import wait_until

WRITING_CALLS = ["write", "pwrite64", "fsync", "fdatasync", "rename", "unlink", "unlinkat", "mkdir", "ftruncate", "sendfile"]
READING_CALLS = ["read", "pread64"]
PAGE = 4096


class Trials:
    """One command, what it does when nothing goes wrong, and the faults that it is tried under."""

    def __init__(self, world, writer, chance):
        self.world, self.writer, self.chance = world, writer, chance
        self.log = world.spare / "calls"
        self.reset()
        self.before = writer.observe()
        self.reset()
        with self.command() as start:
            began = time.monotonic()
            answer_of(start())
            self.seconds = time.monotonic() - began
        self.after = writer.observe()
        assert self.after != self.before, writer.name
        self.calls = self.count_calls()

    def reset(self):
        self.world.restore()
        self.writer.prepare()

    @contextmanager
    def command(self, under=()):
        """Gives a function that starts it. For an upload it is the daemon that runs `under` a tracer."""
        if not self.writer.is_served_by_daemon:
            yield lambda: self.world.start(*self.writer.arguments, under=under)
            return
        daemon = Daemon(self.world.project)
        daemon.use(self.world.ask("daemon", "start", "--listen", 0))
        self.daemon_id = daemon.info["pid"]
        tracer = under and subprocess.Popen([*map(str, under), "-p", str(self.daemon_id)], stderr=subprocess.PIPE)
        try:
            if tracer:
                tracer.stderr.readline()
            yield lambda: self.world.start(*self.writer.arguments, "--to", daemon.url)
        finally:
            with suppress(ProcessLookupError):
                os.kill(self.daemon_id, signal.SIGKILL)
            if tracer:
                tracer.communicate()

    def count_calls(self):
        """How often each process or thread makes each call. The first is the command's own."""
        self.reset()
        follow = ["-f"] * (not self.writer.traces_its_children)
        with self.command(["strace", *follow, "-o", self.log, "-e", "trace=" + ",".join(WRITING_CALLS + READING_CALLS)]) as start:
            answer_of(start())
        return Counter(re.findall(r"^(\d*) *(\w+)\(", self.log.read_text(errors="replace"), re.MULTILINE))

    def finish(self, process):
        """Whether it claimed success."""
        self.said = process.communicate(timeout=120)[1]
        assert process.returncode in (0, 1, 2, 3, 127, -signal.SIGKILL), f"it crashed with {process.returncode}: {self.said}"
        return process.returncode == 0

    def at_a_call(self, calls, effect):
        """The count is each process's own, so following children may hit several."""
        first = next(iter(self.calls))[0]
        follows = self.writer.is_served_by_daemon or (self.chance.random() < 0.3 and not self.writer.traces_its_children)
        choices = [(call, count) for (process, call), count in self.calls.items() if call in calls and (follows or process == first)]
        call, count = self.chance.choice(choices)
        injection = f"inject={call}:{effect}:when={self.chance.randint(1, count)}"
        self.detail = injection + (" in all processes" if follows else "")
        with self.command(["strace", *["-f"] * follows, "-o", self.log, "-e", f"trace={call}", "-e", injection]) as start:
            succeeded = self.finish(start())
        return succeeded, bool(re.search("INJECTED|killed by SIGKILL", self.log.read_text(errors="replace")))

    def io_error(self):
        return self.at_a_call(WRITING_CALLS + READING_CALLS, "error=EIO")

    def kill(self):
        if self.seconds < 0.2 or self.writer.is_served_by_daemon or self.chance.random() < 0.5:
            return self.at_a_call(WRITING_CALLS, "signal=KILL")
        process, delay = self.world.start(*self.writer.arguments), self.chance.uniform(0, self.seconds)
        self.detail = f"after {delay:.3f} s"
        time.sleep(delay)
        self.chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
        succeeded = self.finish(process)
        return succeeded, not succeeded

    def full_disk(self):
        room = PAGE * (int(2 ** self.chance.uniform(0, 9 if self.seconds > 0.2 else 6)) - 1)
        self.detail = f"{room} bytes free"
        filler = self.world.disk / "filler"
        with self.command() as start:
            with open(filler, "wb") as file:
                os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self.world.disk).free - room)
            succeeded = self.finish(start())
        filler.unlink()
        return succeeded, not succeeded or room == 0

    def damage(self, change):
        store = self.world.project.store
        pattern = self.chance.choice(["store.db", "objects/*", "cache/**/*", "cache/**/*", "stages/*/*", "stages/*/source/*", "stages/**/app"])
        file = self.chance.choice(sorted(path for path in store.glob(pattern) if not path.is_symlink() and path.is_file() and path.stat().st_size))
        status, data = file.stat(), bytearray(file.read_bytes())
        at = self.chance.randrange(len(data))
        self.detail = f"{file.relative_to(store)} at {at}"
        file.chmod(0o600)
        file.write_bytes(change(data, at))
        # A failing disk leaves no mark on a file's time.
        file.chmod(status.st_mode)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        with self.command() as start:
            answer = answer_of(start())
        if any(each["path"] == str(file.relative_to(store)) for each in answer.get("store", {}).get("damage", [])):
            raise DamageNamed
        return True, True

    def truncated_file(self):
        return self.damage(lambda data, at: data[:at])

    def flipped_bit(self):
        return self.damage(lambda data, at: data[:at] + bytes([data[at] ^ (1 << self.chance.randrange(8))]) + data[at + 1:])

    def hold_to_promises(self, succeeded):
        world = self.world
        wait_until(lambda: not processes_of(world.project), 20)
        seen = self.writer.observe()
        if isinstance(seen, dict) and not succeeded:
            assert all(content in (self.before.get(name), self.after.get(name)) for name, content in seen.items()), f"a wrong file: {seen}"
        else:
            assert seen == self.after or (seen == self.before and not succeeded), f"{seen} in place of {self.after}"
        if seen != self.after:
            with self.command() as start:
                answer_of(start())
            assert self.writer.observe() == self.after, "the next command gave another result"
        assert world.generation("release") == world.release, "the release changed"
        assert set(world.uploads) <= set(world.rows("SELECT upload FROM uploads")), "an upload is lost"
        if self.writer.name != "doctor --set-aside" or seen == self.after:
            world.ask("doctor", "--store")

    def recover(self):
        wait_until(lambda: not processes_of(self.world.project), 20)
        self.world.ask("doctor", "--store", "--set-aside")
        self.world.ask("doctor", "--store")
        shutil.copy(self.world.spare / "start/project/work.c", self.world.project.root)
        self.world.ask("run", "--label", "again")
        assert self.world.generation("again") == self.world.release, "a run after the damage gave another result"

    def attempt(self, kind):
        """How it ended. Nothing if the fault did not strike."""
        self.reset()
        self.detail = self.said = ""
        try:
            succeeded, struck = getattr(self, kind)()
            self.hold_to_promises(succeeded)
        except DamageNamed:
            if kind not in ("truncated_file", "flipped_bit"):
                raise
            self.recover()
            return "damage named"
        return ("right result" if succeeded else "failed, then worked") if struck else None


KINDS = ["kill", "kill", "io_error", "io_error", "full_disk", "truncated_file", "flipped_bit"]


def inject(world, count, chance, names):
    writers = [writer for writer in writers_of(world) if not names or writer.name in names]
    trials, tally, broken = {}, Counter(), []
    while tally.total() < count:
        writer, kind = chance.choices(writers, [each.weight for each in writers])[0], chance.choice(KINDS)
        if writer.name not in trials:
            trials[writer.name] = Trials(world, writer, chance)
        trial = trials[writer.name]
        try:
            ending = trial.attempt(kind)
        except Exception:
            ending = "broken"
            broken.append(f"{writer.name}, {kind}, {trial.detail}\n{trial.said[-600:]}\n{traceback.format_exc(-1)[-1200:]}")
            print(broken[-1], file=sys.stderr, flush=True)
        if ending:
            tally[kind, ending] += 1
    return {"commands": sorted(trials), "tally": [[*key, times] for key, times in sorted(tally.items())], "broken": broken}


def main(count, seed, *names):
    with tempfile.TemporaryDirectory() as scratch:
        disk, spare = Path(scratch, "disk"), Path(scratch, "spare")
        disk.mkdir()
        spare.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk], check=True)
        try:
            print(json.dumps(inject(World(disk, spare), int(count), random.Random(seed), names)))
        finally:
            subprocess.run(["umount", "-l", disk], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
