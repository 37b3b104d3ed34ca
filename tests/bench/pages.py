"""How long the pages of a large program take to open in Chromium. Screenshots go to build-bench/screenshots."""

import json
import os
import subprocess
import sys
from pathlib import Path

from programs import WORK, Program
from tool import ROOT, Table, pgoloop

ON_THE_SITE = {"comparison": "compare?a=good&b=bad", "generation": "generation?generation=bad", "inlines": "inlines?generation=bad",
               "coverage": "coverage?generation=bad", "generations": "", "jobs": "jobs", "job": "job?job=1", "log": "log?stage=1", "trends": "trends"}


def measure(program: Program) -> None:
    """The section `bisect` makes the two generations."""
    folder = WORK / "screenshots"
    folder.mkdir(exist_ok=True)
    pgoloop(program.project, "compare", "good", "bad", "--no-bench", "--html", folder / "comparison.html")
    daemon = pgoloop(program.project, "daemon", "start", "--listen", "0")
    pages = [f"saved-comparison={(folder / 'comparison.html').as_uri()}", *(f"{name}={daemon['url']}/{path}" for name, path in ON_THE_SITE.items())]
    try:
        printed = subprocess.check_output([sys.executable, "-B", ROOT / "tests" / "integration" / "page_times.py", folder, *pages],
                                          env=os.environ | {"PGOLOOP_TOKEN": Path(daemon["token_file"]).read_text().strip()})
    finally:
        pgoloop(program.project, "daemon", "stop")
    table = Table(f"The pages of {program.name}", ["page", "time to open"])
    for name, seconds in json.loads(printed).items():
        table.row(name, f"{seconds:.1f} s")
        table.require("comparison" not in name or seconds < 2, f"the {name} opens in under two seconds")
