"""The shares that prelink gives to the copies of a probe."""

import re

from harness import MAKEFILE

# `both` runs on either path, and jump threading copies it into each.
FILES = {
    "main.c": """
        int left(void), right(void), yes(int), no(int);
        void both(void);
        int split(int condition) {
          int known, value;
          if (condition) { known = 1; value = left(); } else { known = 0; value = right(); }
          both();
          return known ? yes(value) + 1 : no(value) * 3;
        }
        int main(int argc, char** argv) { return split(argc); }
        """,
    "work.c": "int left(void) { return 1; } int right(void) { return 2; } void both(void) {}\nint yes(int x) { return x; } int no(int x) { return -x; }",
    "Makefile": MAKEFILE,
}


def test_a_block_duplicated_under_a_750_250_split_has_both_factors(project, clang):
    ir = project.write(FILES).shell(f"{clang} -O2 -fpseudo-probe-for-profiling -S -emit-llvm main.c -o -")
    checksum = re.search(r'i64 (\d+), !"split"', ir)[1]
    # Probes count blocks and calls in order: entry, then (2, 3), else (4, 5), the join (6) and its call.
    counts = {1: 1000, 2: 750, 3: 750, 4: 250, 5: 250, 6: 1000, 7: 1000, 8: 750, 9: 750, 10: 250, 11: 250, 12: 1000}
    project.write({"p.prof": "split:11000:1000\n" + "".join(f" {i}: {n}\n" for i, n in counts.items()) + f" !CFGChecksum: {checksum}\n"})
    project.run("--profile", "p.prof", "--clang", clang)
    probes = project.pgoloop("profile", "show", "--probes")["probes"]
    [join] = [probe for probe in probes if (probe["inside"], probe["probe"]) == ("split", 6)]
    assert [(round(copy["factor"], 2), copy["count"]) for copy in join["copies"]] == [(0.75, 750), (0.25, 250)]
    assert not join["flagged"]
