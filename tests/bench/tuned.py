"""The tuned binary against the hand-written script's. Tuning sees only the training inputs."""

import json
import statistics
from pathlib import Path

import handwritten
from contest import in_words, race
from programs import DATA, WORK, Program
from recipes import in_store
from tool import Table

MEASURING = "20s"


def against_script(programs: list[Program], budget: str) -> None:
    table = Table(f"Tuned for {budget} each, against the script on unseen input", ["program", "winner", "code over instr's", "speed over the script"])
    ratios = []
    for program in programs:
        # Many short runs resolve more than a few long ones.
        bench = f"cd '{DATA}' && \"$PGOLOOP_BUILD/{program.binary}\" {program.training[0]} >/dev/null"
        tuned = in_store(program, "tune", "--bench", bench, "--budget", budget, "--set", "record_inlines=false")
        ours, theirs = Path(tuned["build_dir"]) / program.binary, handwritten.binary(program, "pgo")
        speed = race([theirs, *program.measured], [ours, *program.measured], "--budget", MEASURING, "--set", "bench.precision=0.005")
        (WORK / f"tuned-{program.name}.json").write_text(json.dumps(tuned["tune"], indent=1))
        code = {each["name"]: each["code_bytes"] for each in tuned["tune"]["candidates"]}
        table.row(program.name, tuned["tune"]["winner"], f"{code[tuned['tune']['winner']] / code['instr']:.2f}", in_words(speed))
        table.require(speed["verdict"] != "slower" and program.output(ours) == program.output(theirs), f"{program.name}: the same output, and not slower")
        ratios.append(speed["ratio"])
    table.row("geometric mean", "", "", f"{statistics.geometric_mean(ratios):.3f}x")
    table.require(statistics.geometric_mean(ratios) >= 1.05, "tuning gains 5% over the script")
