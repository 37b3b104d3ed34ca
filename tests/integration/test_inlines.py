"""Inline decisions: kept, explained and replayed."""

import re

import pytest
from harness import APP, CMAKE_START, MAKEFILE
from inlining_project import FILES, heavy

# Without a profile: `small` and `middle` are inlined, `big` is not, and `hidden` is promoted to be
# called from main.c once `middle` has been imported.
CALLS = {
    "lib.c": "unsigned table[64];\n" + heavy("hidden", 24, "static") + """
unsigned small(unsigned x) { return x * 7 + table[1]; }
unsigned middle(unsigned x) {
  return small(x) + hidden(x);
}
unsigned again(unsigned x) { return hidden(x + 1); }
""",
    "main.c": "extern unsigned table[64];\nunsigned small(unsigned), middle(unsigned), again(unsigned);\n" + heavy("big") + """
__attribute__((always_inline)) unsigned forced(unsigned x) { return x + table[2]; }
__attribute__((noinline)) unsigned other(unsigned x) {
  return small(x) + big(x) + again(x);
}
int main(int argc, char** argv) {
  unsigned sum = big(argc);
  for (int i = 0; i < 50000; ++i) sum += middle(sum);
  sum += small(sum);
  return forced(sum) + other(sum) == 1;
}
""",
    "Makefile": MAKEFILE.replace("work.o", "lib.o").replace("-O2", "-O2\nLDFLAGS = -Wl,--export-dynamic"),
    "pgoloop.toml": "recipe = 'baseline'",
}
BIG_IN_MAIN = "'big' inlined into 'main' at callsite main:1:18;\n"
SMALL_IN_MIDDLE = "'small' inlined into 'middle' at callsite middle:1:10;\n"


def calls_in(project, result, function):
    """From the machine code, so that it does not rest on the remarks."""
    code = project.shell(f"llvm-objdump-22 --disassemble-symbols={function} '{result.path()}'")
    return set(re.findall(r"(?:call|jmp)\w*\s.*<(\w+)(?:\.[\w.]+)?>", code))


def text_of(project, result):
    return project.shell(f"llvm-objdump-22 -d '{result.path()}' | tail -n +3")


def replay(project, text, *args, **options):
    (project.root.parent / "replay.txt").write_text(text)
    return project.run("--replay", "../replay.txt", *args, **options)


def test_decisions_of_both_phases_are_rows(project, clang):
    result = project.write(CALLS).run("--clang", clang)
    assert result["inlines"]["complete"]
    rows = project.sql("SELECT phase, caller, chain, reason FROM inline_decisions WHERE callee = 'small' AND outcome = 'inlined'")
    assert set(rows) == {("prelink", "middle", "middle:1:10", "cost"), ("postlink", "other", "other:1:10", "cost"),
                         ("postlink", "main", "main:3:10", "cost")}
    [(cost, threshold, file, line)] = project.sql(
        "SELECT DISTINCT cost, threshold, file, line FROM inline_decisions WHERE callee = 'big' AND caller = 'main' AND phase = 'prelink'")
    assert cost > threshold and file == "main.c"
    assert "big(argc)" in (project.root / file).read_text().splitlines()[line - 1]
    assert project.sql("SELECT DISTINCT reason FROM inline_decisions WHERE callee = 'forced'") == [("always-inline",)]
    assert "no record" in project.pgoloop("inlines", project.run("--set", "record_inlines=false")["generation"], status=2).complaint


def test_a_site_keeps_its_identity_through_edits_checkouts_and_suffixes(project, tmp_path):
    def sites(where, result):
        found = where.pgoloop("inlines", result["generation"], "--callee", "hidden")
        assert {d["site"] for d in found["decisions"]} <= {site for (site,) in where.sql("SELECT site FROM inline_decisions")}
        return {story["site"] for story in found["sites"]}

    before = sites(project, project.write(CALLS).run())
    assert before == {"lib.c:middle:1:21>hidden", "lib.c:again:0:37>hidden"}
    other = project.copy_to(tmp_path / "other")
    other.edit("lib.c", "unsigned small", "int added;\n\n\nunsigned small")
    other.edit("Makefile", "-O2", "-O2 -funique-internal-linkage-names")
    assert sites(other, other.train(APP, "--recipe", "instr")) == before


def test_stories_filters_and_hot_calls(project):
    project.write({"CMakeLists.txt": CMAKE_START.replace(" C)", " CXX)") + "add_executable(app main.cpp shape.cpp)",
                   "shape.h": "namespace geo { struct Shape { int side; int area(int) const; int slow() const; }; }",
                   "shape.cpp": '#include "shape.h"\nint geo::Shape::area(int n) const { return side * n; }\n'
                                '__attribute__((noinline)) int geo::Shape::slow() const { asm volatile(""); return side; }',
                   "main.cpp": '#include "shape.h"\nint main(int n, char**) {\n  geo::Shape s{n};\n  int sum = s.slow();\n'
                               "  for (int i = 0; i < 9000; ++i) sum ^= s.area(i) + s.slow();\n  return sum == -1;\n}"}).train()
    for typed in ("area", "Shape::area", "geo::Shape::area(int) const", "_ZNK3geo5Shape4areaEi"):
        [site] = project.pgoloop("inlines", "--callee", typed)["sites"]
        assert site["outcome"] == "inlined" and site["hotness"] >= 8000
    story, _ = project.text("inlines", "--callee", "area")
    assert "geo::Shape::area(int) const, called in main at main.cpp:5:" in story
    assert re.search(r"In prelink, .* its body was not at hand.\n(.*\n)*  In postlink, the CGSCC inliner inlined it into main", story)
    assert "Did you mean 'area'" in project.text("inlines", "--callee", "aera")[0]

    everything = project.pgoloop("inlines")
    hotness = [d["hotness"] or 0 for d in everything["decisions"]]
    assert hotness == sorted(hotness, reverse=True)
    assert [(d["callee_name"], d["line"]) for d in everything["stayed_calls"]][0] == ("geo::Shape::slow() const", 5)
    assert "area" not in str(everything["stayed_calls"])
    chosen = project.pgoloop("inlines", "--phase", "postlink", "--outcome", "inlined", "--inliner", "cgscc", "--caller", "main", "--file", "main.cpp")
    assert [d["callee_name"] for d in chosen["decisions"]] == ["geo::Shape::area(int) const"]
    assert project.pgoloop("inlines", "--file", "ain.cpp")["decisions"] == []
    assert "did you mean 'postlink'" in project.pgoloop("inlines", "--phase", "postlnk", status=2).complaint


def test_a_truncated_remarks_file_marks_the_record_incomplete(project):
    project.write(CALLS).edit("Makefile", "$(LDLIBS)", "; truncate -s -9 $$(grep -l big ../remarks/* | head -1)")
    result = project.run()
    assert not result["inlines"]["complete"] and result["inlines"]["decisions"] > 0
    assert "remarks of main.c are truncated" in result.notes and "incomplete" in project.text("inlines")[0]


@pytest.mark.parametrize("scope", ["function", "module"])
@pytest.mark.parametrize("mode", ["strict", "positive", "negative"])
def test_each_mode_and_scope(project, clang, mode, scope):
    text = SMALL_IN_MIDDLE if mode == "negative" else BIG_IN_MAIN
    result = replay(project.write(CALLS), text, "--clang", clang, "--replay-mode", mode, "--replay-scope", scope)
    assert (result["replay"]["applied"], result["replay"]["problems"]) == (1, [])
    in_main, in_other = calls_in(project, result, "main"), calls_in(project, result, "other")
    assert in_main == {"strict": {"middle", "small", "other"}, "positive": {"hidden", "other"},
                       # `middle` is inlined, and its copy of the forbidden call stays a call.
                       "negative": {"big", "small", "hidden", "other"}}[mode]
    assert in_other == ({"small", "big", "again"} if (mode, scope) == ("strict", "module") else {"big", "hidden"})


@pytest.mark.parametrize("recipe", ["baseline", "instr", "cs-instr"])
def test_strict_replay_of_a_generation_and_of_its_export_gives_the_same_code(project, clang, recipe):
    first = project.write(CALLS).train(APP, "--recipe", recipe, "--clang", clang, "--llvm-option=-inline-threshold=5000")
    again = project.run("--replay", 1, "--replay-scope", "module", "--clang", clang)
    assert again["recipe"] == recipe and again["profile"] == first["profile"]
    assert again["replay"]["problems"] == [] and again["replay"]["builds"] == 1
    assert text_of(project, again) == text_of(project, first)
    assert project.sql("SELECT count(*) FROM inline_decisions WHERE generation = 2 AND reason = 'replay'") != [(0,)]

    project.pgoloop("inlines", 1, "--export", "../decisions.txt")
    profile = ["--recipe", recipe, "--profile", 1] if first["profile"] else []
    from_file = project.run("--replay", "../decisions.txt", "--replay-scope", "module", "--clang", clang, "--llvm-option=-inline-threshold=5000", *profile)
    assert text_of(project, from_file) == text_of(project, first)


def test_names_are_mapped_to_the_new_builds_suffixes(project, clang):
    project.write(CALLS).edit("Makefile", "-O2", "-O2 -funique-internal-linkage-names")
    line = "postlink cgscc: 'hidden.llvm.123' inlined into 'other' at callsite again:0:37 @ other:1:30;"
    result = replay(project, line, "--replay-mode", "positive", "--clang", clang, "--llvm-option=-import-instr-limit=1000")
    assert result["replay"]["applied"] == 1 and calls_in(project, result, "other") == {"big"}


def test_stock_clang_output_is_valid_input(project, clang):
    project.write({"main.cpp": """
        template <class T> struct Box { T value; T get() const { return value; } T twice() const; };
        template <class T> T Box<T>::twice() const { return get() + get(); }
        int main(int n, char**) { return Box<int>{n}.twice() == 1; }""",
                   "Makefile": "app: main.cpp\n\t$(CXX) -O2 -o $@ $^", "pgoloop.toml": "recipe = 'baseline'"})
    stock = project.shell(f"{clang} -O2 -Rpass=inline -Rpass-missed=inline -fcolor-diagnostics -c main.cpp -o /dev/null 2>&1")
    result = replay(project, stock, "--clang", clang, "--replay-scope", "module")
    assert (result["replay"]["applied"], result["replay"]["problems"]) == (3, [])
    assert calls_in(project, result, "main") == set()


def test_unmatched_and_overridden_lines_are_reported(project):
    result = replay(project.write(CALLS), "\ufeff# edited on Windows\r\n\r\n" + BIG_IN_MAIN.replace(";", ";  # wanted\r") +
                    BIG_IN_MAIN.replace(":1:", ":9:") + "'forced' will not be inlined into 'main' at callsite main:4:10\n"
                    "'small' will not be inlined into 'main' at callsite main:8:10\n", "--replay-mode", "positive")
    assert [(p["line"], p["status"]) for p in result["replay"]["problems"]] == [(4, "unmatched"), (5, "overridden"), (6, "unmatched")]
    assert "1 applied, 2 unmatched, 1 overridden" in result.notes


def test_a_negative_holds_in_both_inliners_or_is_reported_broken(project, clang):
    line = "loader: 'local' will not be inlined into 'main' at callsite main:3:11;"
    args = ("--profile", "line.prof", "--clang", clang, "--replay-mode", "negative")
    held = replay(project.write(FILES), line, *args)
    assert held["replay"]["applied"] == 1 and calls_in(project, held, "main") == {"local"}
    assert project.sql("SELECT phase FROM inline_decisions WHERE inliner = 'loader' AND outcome = 'inlined'") == [("postlink",)]
    leaked = replay(project, line, *args, "--cgscc-replay-mode", "off")
    assert leaked["replay"]["broken"] == 1 and "postlink cgscc inlined it" in leaked.notes


@pytest.mark.parametrize("line, cause", [
    ("big inlined into main", "not an inline decision"),
    ("'big' inlined into 'main'", "no 'at callsite'"),
    ("'big' inlined into 'main' at callsite main:one:2", "'main:one:2' is not a call site"),
    ("prelink cgsc a.c: " + BIG_IN_MAIN, "did you mean 'cgscc'"),
])
def test_a_malformed_line_gets_its_number(project, line, cause):
    complaint = replay(project.write(CALLS), "# fine\n" + BIG_IN_MAIN + line, status=2).complaint
    assert "replay.txt:3:" in complaint and cause in complaint and not project.store.exists()


@pytest.mark.parametrize("recipe", ["csspgo", "csspgo-flat"])
def test_a_preinlined_generation_is_explained_and_replayed(project, clang, recipe):
    project.write(FILES).edit("main.c", "200000", "2000000")
    first = project.train(APP, "--recipe", recipe, "--clang", clang, "--set", "sampling.rounds=1")
    preinliner = project.pgoloop("inlines")["preinliner"]
    assert preinliner["done"] == preinliner["asked"] > 0 and "The preinliner asked for" in project.text("inlines")[0]
    assert project.sql("SELECT DISTINCT inliner FROM inline_decisions WHERE reason = 'preinliner'") == [("loader",)]
    again = project.run("--replay", 1, "--replay-scope", "module", "--clang", clang)
    assert again["replay"]["problems"] == [] and text_of(project, again) == text_of(project, first)


def test_a_line_that_would_crash_clang_is_refused(project):
    project.write({**FILES, "flat.prof": "[main]:100:1\n 1: 1\n 3: 50\n[main:3 @ local]:100:50\n 1: 50\n !Attributes: 2\n"})
    line = "loader: 'remote' inlined into 'main' at callsite main:4:11"
    assert "replay.txt:1" in replay(project, line, "--profile", "flat.prof", status=2).complaint


def test_no_command_asks_llvm_for_hotness(project):
    result = project.write(FILES).run("--profile", "line.prof")
    commands = project.commands(result, "compile") + project.commands(result, "link")
    assert [word for argv in commands for word in argv if word.endswith("-hotness")] == []
    assert project.sql("SELECT count(*) FROM inline_decisions WHERE hotness > 0") != [(0,)]


SHARED_HELPER = {
    "leaf.c": "volatile unsigned sink;\nvoid leaf(unsigned x) { sink = x; }\n",
    "middle.c": "void leaf(unsigned);\nvoid middle(unsigned x) { leaf(x + 1); }\n",
    "rare.c": "void middle(unsigned);\n__attribute__((noinline)) void rare(int n) { while (n--) middle(n); }\n",
    "main.c": """
        void middle(unsigned), rare(int);
        extern volatile unsigned sink;
        __attribute__((noinline)) static void far(unsigned x) { sink = x; }
        static void near(unsigned x) { far(x); }
        int main(int argc, char** argv) {
          for (int i = 0; i < 90000 * argc; ++i) middle(i);
          for (int i = 0; i < 700 * argc; ++i) near(i);
          for (int i = 0; i < 30 * argc; ++i) near(i);
          rare(4000 * argc);
        }
        """,
    "Makefile": MAKEFILE.replace("work.o", "leaf.o middle.o rare.o"),
}


def test_each_copy_of_a_call_has_its_own_hotness(project, clang):
    project.write(SHARED_HELPER).train(APP, "--clang", clang)

    def hotness(callee, phase):
        query = "SELECT DISTINCT hotness FROM inline_decisions WHERE callee = ? AND phase = ? AND inliner = 'cgscc' ORDER BY hotness"
        return [count for (count,) in project.sql(query, callee, phase)]

    # `middle` is imported into two modules, and also stays in its own.
    assert hotness("leaf", "postlink") == pytest.approx([4000, 90000, 94000], rel=0.05)
    assert hotness("far", "prelink") == pytest.approx([30, 700], rel=0.05)


def test_where_a_brace_stands_changes_no_hotness_and_splits_no_site(project):
    project.write({name: text.replace(") { ", ")\n\n{ ").replace(") {\n", ")\n\n{\n") for name, text in SHARED_HELPER.items()}).train()
    rows = project.sql("SELECT DISTINCT hotness FROM inline_decisions WHERE callee = 'leaf' AND phase = 'postlink' ORDER BY hotness")
    assert [count for (count,) in rows] == pytest.approx([4000, 90000, 94000], rel=0.05)
    assert project.sql("SELECT DISTINCT site FROM inline_decisions WHERE callee = 'leaf'") == [("middle.c:middle:2:3>leaf",)]
    assert project.sql("SELECT DISTINCT site FROM inline_decisions WHERE callee = 'far'") == [("main.c:near:2:3>far",)]
    project.train(APP, "--set", "lto='none'")
    assert project.sql("SELECT DISTINCT site FROM inline_decisions WHERE generation = 2 AND callee = 'rare'") == \
        project.sql("SELECT DISTINCT site FROM inline_decisions WHERE generation = 1 AND callee = 'rare'")


def test_strict_replay_lets_the_loader_go_through_an_always_inline_call(project):
    project.write(FILES).edit("main.c", "int main(", "static inline __attribute__((always_inline)) unsigned wrap(unsigned x) {\n"
                              "  return local(x);\n}\nint main(")
    project.edit("main.c", "sum = local(sum)", "sum = wrap(sum)")
    project.edit("line.prof", " 3: local:200000\n  0: 100000\n  1: 100000", " 3: _ZL4wrapj:200000\n  1: local:200000\n   0: 100000\n   1: 100000")
    first = project.run("--profile", "line.prof")
    assert project.sql("SELECT inliner, reason FROM inline_decisions WHERE callee = 'wrap'") == [("loader", "always-inline")]
    again = project.run("--replay", 1, "--replay-scope", "module")
    assert again["replay"]["problems"] == [] and text_of(project, again) == text_of(project, first)


def test_a_hotness_past_32_bits_is_kept(project, clang):
    project.write(FILES).train(APP, "--clang", clang)
    project.pgoloop("profile", "merge", 1, "--weight", 1000000, "--text", "-o", "../long.proftext")
    result = project.run("--profile", "../long.proftext", "--clang", clang)
    [(hottest,)] = project.sql("SELECT max(hotness) FROM inline_decisions WHERE generation = 2 AND callee = 'local'")
    assert result["inlines"]["complete"] and hottest == pytest.approx(2e11, rel=0.01)
