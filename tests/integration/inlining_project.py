"""A hot loop that calls `local`, in its own file, and `remote`, in another. Each is too big for the static threshold."""

import re

STATEMENTS = 24


def heavy(name, statements=STATEMENTS, storage=""):
    body = " ".join(f"x = x * {2 * i + 3} + table[(x >> {i % 7 + 1}) & 63];" for i in range(statements))
    return f"{storage} unsigned {name}(unsigned x) {{\n  {body}\n  return x;\n}}\n"


FILES = {
    "remote.c": "unsigned table[64];\n" + heavy("remote"),
    "main.c": "extern unsigned table[64];\nunsigned remote(unsigned);\n" + heavy("local") + """
int main(int argc, char** argv) {
  unsigned sum = argc;
  for (int i = 0; i < 200000; ++i) {
    sum = local(sum);
    sum = remote(sum);
  }
  return sum == 1;
}
""",
    "Makefile": "CFLAGS = -O2 -Rpass=inline -Rpass-missed=inline -Rpass-analysis=inline\napp: main.o remote.o\n\t$(CC) $(CFLAGS) $(LDFLAGS) -rdynamic -o $@ $^\n",
    # As if both had been inlined in the binary that was sampled.
    "line.prof": """
main:900000:1
 1: 1
 2: 100000
 6: 1
 3: local:200000
  0: 100000
  1: 100000
 4: remote:200000
  0: 100000
  1: 100000
local:20:10
 0: 10
 1: 10
remote:20:10
 0: 10
 1: 10
""",
}


def printed_remarks(project, result, callee):
    """The compiler's own words on calls of `callee`: those of the compiles, and those of the link."""
    log = project.text("logs", result["generation"], "--stage", "optimize")[0]
    return [[line for line in part.splitlines() if re.search(rf": '{callee}' ", line)] for part in log.split("-o app")]
