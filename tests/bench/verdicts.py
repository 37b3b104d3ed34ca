"""Whether `compare` tells the truth on this machine."""

from pathlib import Path

from contest import race
from tool import Table

BUDGET = "6s"


def spin(turns: int) -> list[str | Path]:
    return ["awk", f"BEGIN {{ for (i = 0; i < {turns}; ++i) sum += i }}"]


def on_this_machine() -> None:
    table = Table("Verdicts of real runs", ["B", "runs", "faster", "slower", "unclear"])
    for name, turns, runs in (("the same as A", 1_000_000, 20), ("10% more work", 1_100_000, 10)):
        verdicts = [race(spin(1_000_000), spin(turns), "--budget", BUDGET)["verdict"] for _ in range(runs)]
        table.row(name, runs, *map(verdicts.count, ("faster", "slower", "unclear")))
        # At a true rate of 5%, 3 or more of 20 would be rare.
        table.require(verdicts.count("unclear") >= 18 if runs == 20 else verdicts.count("slower") >= 9, f"verdicts when B is {name}")
