"""What the tests of untidy projects share: a program with one hot function, and ways to look at the result."""

import os

import pytest
from harness import APP, output_of

CRUNCH = """
    __attribute__((noinline)) unsigned crunch(unsigned rounds) {
      unsigned state = 1;
      while (rounds--) state = state % 7 == 3 ? state / 3 + rounds : state * 31 + 5;
      return state;
    }
    """
LINK = "\t$(CC) -o $@ $^ $(LDLIBS)\n"
APP_RULE = "app: main.o crunch.o\n" + LINK
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


def main_c(declarations="", expression="0", rounds=200_000):
    """It runs crunch(), and prints `expression`."""
    return (f"#include <stdio.h>\nunsigned crunch(unsigned);\nvolatile unsigned sink;\n{declarations}\n"
            f'int main(int argc, char** argv) {{ sink = crunch({rounds} * argc); printf("%ld\\n", (long)({expression})); }}\n')


def lay_out(project, rules, files=None, **main):
    return project.write({"crunch.c": CRUNCH, "main.c": main_c(**main), "Makefile": "CFLAGS = -O2\n" + rules, **(files or {})})


def optimize(project, clang, *arguments, command=APP, **options):
    return project.train(command, "--clang", clang, *arguments, **options)


def is_hot(binary, function="crunch"):
    symbols = output_of("llvm-objdump-22", "-t", binary).splitlines()
    return any(".text.hot" in row and function in row.split()[-1] for row in symbols)


def assert_optimized(result, printed):
    assert output_of(result.path()) == f"{printed}\n"
    assert is_hot(result.path())
    assert result["verify"]["status"] == "passed"
