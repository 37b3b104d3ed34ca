"""What scripts/demo runs."""

import functools
import subprocess
from pathlib import Path

from measure import cpu_seconds, interleave, paired_ratio
from tool import ROOT, pgoloop

EXAMPLE = ROOT / "examples" / "calc"
UNSEEN_SCRIPT = "scripts/collatz.calc"
PAIRS = 60


def main() -> None:
    commands: dict[str, list[str | Path]] = {}
    for recipe in ("baseline", "instr"):
        print(f"\n$ pgoloop -C examples/calc run --recipe {recipe}", flush=True)
        built = pgoloop(EXAMPLE, "run", "--recipe", recipe, show_progress=True)
        commands[recipe] = [Path(built["build_dir"]) / "calc", UNSEEN_SCRIPT]
    if len({subprocess.check_output(command, cwd=EXAMPLE) for command in commands.values()}) != 1:
        raise SystemExit("the two builds print different results")

    print(f"\nTiming {PAIRS} interleaved pairs on {UNSEEN_SCRIPT}", flush=True)
    times = interleave({name: functools.partial(cpu_seconds, command, EXAMPLE) for name, command in commands.items()}, PAIRS)
    print(f"Speed-up over ThinLTO alone, with its 95% interval: {paired_ratio(times['baseline'], times['instr'])}")
    print(f"The optimized program: {commands['instr'][0]}")


if __name__ == "__main__":
    main()
