"""What scripts/demo runs."""

import subprocess
from pathlib import Path

from tool import PGOLOOP, ROOT, pgoloop

EXAMPLE = ROOT / "examples" / "calc"
# The tutorial starts from a copy of the example, which must have no generations yet.
STORE = ROOT / "build" / "demo-store"
SHOWN = "pgoloop -C examples/calc --store ../../build/demo-store"
UNSEEN_SCRIPT = "scripts/collatz.calc"


def main() -> None:
    generations, results = [], set()
    for recipe in ("baseline", "instr"):
        print(f"\n$ {SHOWN} run --recipe {recipe}", flush=True)
        built = pgoloop(EXAMPLE, "--store", STORE, "run", "--recipe", recipe, show_progress=True)
        generations.append(str(built["generation"]))
        results.add(subprocess.check_output([Path(built["build_dir"]) / "calc", UNSEEN_SCRIPT], cwd=EXAMPLE))
    if len(results) != 1:
        raise SystemExit("the two builds print different results")

    print(f"\n$ {SHOWN} compare {' '.join(generations)} --html ../../build/demo.html", flush=True)
    subprocess.run([PGOLOOP, "-C", EXAMPLE, "--store", STORE, "compare", *generations, "--html", ROOT / "build" / "demo.html"], check=True)


if __name__ == "__main__":
    main()
