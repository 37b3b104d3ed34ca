"""A program with a known profile: `rare` gets one call in four, and `common` the rest."""

from harness import APP

BODY = " ".join(f"x = x * {2 * i + 3} + table[(x >> {i % 7 + 1}) & 63];" for i in range(12))
FILES = {
    "work.c": f"""
        unsigned table[64];
        unsigned common(unsigned x) {{
          {BODY}
          return x;
        }}
        __attribute__((noinline)) unsigned rare(unsigned x) {{ return x * 5 + table[x & 63]; }}
        __attribute__((noinline)) unsigned cold(unsigned x) {{
          return x + 1;
        }}
        """,
    "main.c": """
        #include <stdlib.h>
        extern unsigned table[64];
        unsigned common(unsigned), rare(unsigned), cold(unsigned);
        static unsigned step(unsigned x, int i) {
          if (i % 4 == 0)
            return rare(x) + 1;
          return common(x) + 2;
        }
        int main(int argc, char** argv) {
          unsigned sum = table[argc] = cold(argc);
          for (int i = argc > 1 ? atoi(argv[1]) : 3000000; i > 0; --i)
            sum = step(sum, i);
          return common(sum) == 1;
        }
        """,
}
ONE_ROUND = ("--set", "sampling.rounds=1")


def sample(project, *args, command=APP, recipe="csspgo", **options):
    if not (project.root / "Makefile").exists():
        project.with_make(FILES)
    return project.train(command, "--recipe", recipe, *ONE_ROUND, *args, **options)


def calls_counted(project, result, function):
    """The samples at a function's entry probe, in all its contexts."""
    query = """SELECT sum(count) FROM profile_counts
               WHERE generation = ? AND function = ? AND counter = '1' AND NOT context_sensitive"""
    return project.sql(query, result["generation"], function)[0][0] or 0


def recorded(project):
    """The build id of a generation's program, and a short trace of it."""
    result = sample(project, "--set", "sampling.keep_frame_pointers=true")
    trace = project.root.with_name("trace.txt")
    project.pgoloop("record", "-o", trace, "--rate", 2000, "--depth", 32, "--", result.path(), 2000000)
    return result["outputs"][0]["build_id"], trace.read_bytes()
