"""Runs pgoloop, and prints results as the tables of docs/performance.md."""

import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PGOLOOP = Path(os.environ.get("PGOLOOP", ROOT / "build" / "pgoloop")).resolve()
Document = dict[str, Any]


def pgoloop(project: Path, *arguments: str | Path, show_progress: bool = False) -> Document:
    done = subprocess.run([PGOLOOP, "-C", project, "--json", *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=None if show_progress else subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"pgoloop {arguments} failed in {project}\n{done.stderr or ''}")
    document: Document = json.loads(done.stdout)
    return document


class Table:
    """Prints each row as it comes, and remembers the targets that were missed."""

    misses: list[str] = []

    def __init__(self, title: str, columns: Sequence[str]) -> None:
        print(f"\n{title}\n")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells: object) -> None:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    def require(self, holds: bool, target: str) -> None:
        if not holds:
            self.misses.append(target)
