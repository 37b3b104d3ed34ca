"""What more cores would give, from the times and dependencies that a run on a cluster has logged."""

import heapq
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tool import pgoloop

COMPILE, LINK = "1", "3"


@dataclass(frozen=True)
class Command:
    needs: frozenset[int]  # positions of earlier commands
    local_seconds: float
    node_seconds: tuple[float, ...]


class Cores:
    def __init__(self, count: int) -> None:
        self.free_at = [0.0] * count

    def run(self, ready: float, seconds: float) -> float:
        """Gives the time at which it ends."""
        end = max(ready, self.free_at[0]) + seconds
        heapq.heapreplace(self.free_at, end)
        return end


@dataclass(frozen=True)
class Build:
    commands: list[Command]

    def wall_seconds(self, submitter_cores: int, cluster_cores: int) -> float:
        """Each piece of work takes the first free core once it is ready. A link's largest backends start first, as in lld."""
        submitter = Cores(submitter_cores)
        cluster = Cores(cluster_cores) if cluster_cores else submitter
        waiting = {position: set(command.needs) for position, command in enumerate(self.commands) if command.needs}
        # An event is a time, a command, and how many of its two parts are done by then.
        events = [(0.0, position, 0) for position in range(len(self.commands)) if position not in waiting]
        now = 0.0
        while events:
            now, position, done = heapq.heappop(events)
            command = self.commands[position]
            if done == 0:
                heapq.heappush(events, (submitter.run(now, command.local_seconds), position, 1))
            elif done == 1:
                ends = [cluster.run(now, seconds) for seconds in sorted(command.node_seconds, reverse=True)]
                heapq.heappush(events, (max(ends, default=now), position, 2))
            else:
                for later, needs in list(waiting.items()):
                    needs.discard(position)
                    if not needs:
                        del waiting[later]
                        heapq.heappush(events, (now, later, 0))
        return now


@dataclass(frozen=True)
class Loop:
    builds: list[Build]
    training_seconds: float

    @property
    def local_seconds(self) -> float:
        return sum(command.local_seconds for build in self.builds for command in build.commands)

    @property
    def node_seconds(self) -> float:
        return self.training_seconds + sum(sum(command.node_seconds) for build in self.builds for command in build.commands)


def read_build(log: Path) -> Build:
    commands: list[Command] = []
    made: dict[str, int] = {}
    compiles: set[int] = set()
    for text in log.read_text(errors="replace").split("\0\0")[:-1]:
        record: dict[str, list[str]] = defaultdict(list)
        for field in text.split("\0"):
            key, _, value = field.partition("=")
            record[key].append(value)
        [kind] = record["kind"]
        if kind not in (COMPILE, LINK):
            continue
        named = (os.path.normpath(os.path.join(record["directory"][0], word)) for word in record["arg"])
        needs = {made[path] for path in named if path in made}
        if kind == COMPILE:
            compiles.add(len(commands))
        elif any(word.endswith(".a") or word.startswith("-L") for word in record["arg"]):
            # The log does not say what is in an archive, so it may be anything that was compiled before.
            needs |= compiles
        made[record["output"][0]] = len(commands)
        commands.append(Command(frozenset(needs), float(record["local_cpu_seconds"][0]), tuple(map(float, record["node_seconds"]))))
    return Build(commands)


def read_loop(project: Path) -> Loop:
    """The store must have only that run."""
    training = sum(stage["seconds"] for stage in pgoloop(project, "show")["stages"] if stage["kind"] == "train")
    return Loop([read_build(log) for log in project.glob(".pgoloop/stages/*/commands.log")], training)
