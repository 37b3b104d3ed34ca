"""Plants causes between two real profiles, and has bisect find them: planted_causes.py SEED...

Each kernel of the program calls a helper that is inlined only if training made the call hot. A helper knows
whether it was inlined, and the program prints that as a bit. The two trainings differ in most kernels, and a
case's judge cares about one or two of them.
"""

import json
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import APP, Project

KERNELS = 9
RECIPES = ("instr", "csspgo")
WORK = " ".join(f"x = x * {2 * i + 3} + table[(x >> {i % 7 + 1}) & 63];" for i in range(13))
HEADER = "extern unsigned table[64], inlined;\n" + "".join(f"unsigned helper{i}(unsigned, int), kernel{i}(int);\n" for i in range(KERNELS))


def helper(i):
    return f"unsigned helper{i}(unsigned x, int mode) {{\n  inlined |= __builtin_constant_p(mode) << {i};\n  {WORK}\n  return x + mode;\n}}\n"


def kernel(i):
    return (f"__attribute__((noinline)) unsigned kernel{i}(int turns) {{\n  unsigned x = {i};\n"
            f"  for (; turns > 0; --turns)\n    x = helper{i}(x, 7);\n  return x;\n}}\n")


def files():
    """The helpers of odd kernels are in another file, so only postlink can inline them."""
    each = range(KERNELS)
    return {
        "parts.h": HEADER,
        "kernels.c": '#include "parts.h"\n' + "".join(helper(i) * (i % 2 == 0) + kernel(i) for i in each),
        "helpers.c": '#include "parts.h"\n' + "".join(helper(i) for i in each if i % 2),
        "main.c": '#include <stdio.h>\n#include <stdlib.h>\n#include "parts.h"\nunsigned table[64], inlined;\n'
                  f"unsigned (*volatile helpers[])(unsigned, int) = {{{', '.join(f'helper{i}' for i in each)}}};\n"
                  # This loop draws the line of hot code, so that no kernel lies on it.
                  "int main(int argc, char** argv) {\n  for (volatile int i = 0; i < 100000; ++i) table[argc] = helpers[0] != 0;\n"
                  + "".join(f"  table[{i}] += kernel{i}(argc > 1 ? atoi(argv[{i + 1}]) : 1);\n" for i in each)
                  + '  printf("%u\\n", inlined);\n}\n',
        "Makefile": "CFLAGS = -O2\napp: main.o kernels.o helpers.o\n\t$(CC) $(LDFLAGS) -o $@ $^\n",
    }


def bit(i):
    return f"($({APP}) >> {i} & 1)"


def costing(expression):
    return ["--metric", "printed", "--bench", f"echo $((100 + 50 * ({expression})))"]


def call(i):
    return "inline", f"helper{i} in kernel{i}"


@dataclass
class Case:
    judge: list
    causes: list  # each a set of culprits


class Planted:
    """Its generations are labelled good and bad."""

    def __init__(self, project, recipe, seed):
        self.project = project.write(files()).configure(f"recipe = '{recipe}'\n[sampling]\nrounds = 1\n[inlining]\ncost_benefit = false\n")
        chance = random.Random(f"{recipe} {seed}")
        order = chance.sample(range(KERNELS), KERNELS)
        cooled, heated = order[:3], order[3:6]
        for label, idle in (("good", heated), ("bad", cooled)):
            turns = " ".join(str(0 if i in idle else chance.randrange(200_000, 400_000)) for i in range(KERNELS))
            project.train(f"{APP} {turns}", "--label", label)
        is_hot = f"objdump -t {APP} | grep -c 'text.hot.* kernel{cooled[1]}$'"
        self.cases = {
            "a lost inline": Case(costing(f"!{bit(cooled[0])}"), [{call(cooled[0])}]),
            "a harmful inline": Case(costing(bit(heated[0])), [{call(heated[0])}]),
            "a cold function": Case(costing(f"!$({is_hot})"), [{("function", f"kernel{cooled[1]}")}]),
            "a pair": Case(costing(f"{bit(heated[1])} * {bit(heated[2])}"), [{call(heated[1]), call(heated[2])}]),
            "a wrong result": Case(["--test", f"exit $(({bit(heated[1])}))"], [{call(heated[1])}]),
            "two causes": Case(costing(f"{bit(heated[0])} + {bit(heated[2])}"), [{call(heated[0])}, {call(heated[2])}]),
        }

    def bisect(self, name, *more, **options):
        return self.project.pgoloop("bisect", "good", "bad", *self.cases[name].judge, *more, **options)

    def outcome_of(self, name, result):
        found = {}
        for culprit in result.get("culprits", []):
            found.setdefault(culprit["cause"], set()).add((culprit["kind"], culprit["name"]))
        planted = self.cases[name].causes
        if sorted(map(sorted, found.values())) == sorted(map(sorted, planted)) and result["fix"]:
            return "exact"
        # A kernel or its helper is the right answer, only a step short of the call.
        near = {word for cause in planted for _, culprit in cause for word in culprit.split()}
        return "short" if all(set(culprit.split()) <= near for cause in found.values() for _, culprit in cause) else "wrong"


def main(*seeds):
    rows = []
    for seed in seeds:
        for recipe in RECIPES:
            with tempfile.TemporaryDirectory() as scratch:
                planted = Planted(Project(Path(scratch, "project")), recipe, seed)
                for name, case in planted.cases.items():
                    stdout, stderr = planted.project.start("--json", "bisect", "good", "bad", *case.judge).communicate()
                    result = json.loads(stdout)
                    rows.append({"case": name, "recipe": recipe, "outcome": planted.outcome_of(name, result), "tries": result.get("tries")})
                    if rows[-1]["outcome"] != "exact":
                        print(rows[-1], case.causes, stderr, sep="\n", file=sys.stderr)
    print(json.dumps(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
