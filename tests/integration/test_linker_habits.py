"""What a project may rely on in GNU ld, and lld or LTO would change in silence."""

import pytest
from harness import output_of
from untidy import LINK, assert_optimized, lay_out, optimize

HERE = "'-Wl,-rpath,$$ORIGIN'"
LIBRARY = "lib%.so: %.c\n\t$(CC) -O2 -fPIC -shared -o $@ $^\n"


def test_a_section_that_only_its_bounds_refer_to_survives_gc(project, clang):
    lay_out(project, "LDLIBS = -Wl,--gc-sections\napp: main.o crunch.o entry.o\n" + LINK,
            {"entry.c": 'static int entry __attribute__((used, section("table"))) = 9;'},
            declarations="extern int __start_table[], __stop_table[];", expression="__stop_table - __start_table")
    assert_optimized(optimize(project, clang), 1)


def test_wrap_keeps_the_meaning_that_gnu_ld_gives_it(project, clang):
    lay_out(project, "LDLIBS = -Wl,--wrap=value\napp: main.o crunch.o value.o\n" + LINK, {"value.c": """
        __attribute__((noinline, weak)) int value(void) { return 1; }
        int inside(void) { return value(); }
        int __wrap_value(void) { return 2; }
        """}, declarations="int value(void), inside(void);", expression="10 * value() + inside()")
    assert output_of(optimize(project, clang).path()) == "21\n"


def test_a_flag_that_only_gnu_ld_knows_keeps_that_linker(project, clang):
    lay_out(project, "LDLIBS = -Wl,--default-symver\napp: main.o crunch.o\n" + LINK)
    result = optimize(project, clang)
    assert output_of(result.path()) == "0\n"
    assert "linked by the project's own linker: app" in result.notes
    assert "--default-symver" in result.notes


def test_a_program_still_overrides_a_librarys_function(project, clang):
    lay_out(project, f"app: main.o crunch.o libsum.so\n\t$(CC) -o $@ $^ {HERE}\nlibsum.so: step.c\n{LIBRARY}", {
        "step.c": "int step(void) { return 1; }",
        "sum.c": "int step(void);\nint sum(int n) { int all = 0; while (n--) all += step(); return all; }",
    }, declarations="int sum(int);\nint step(void) { return 2; }", expression="sum(1000000)")
    result = optimize(project, clang)
    assert output_of(result.path()) == "2000000\n"
    assert "step.c (another output may override its step)" in result.notes


@pytest.mark.parametrize("rule, arguments", [("second.o: CFLAGS += -fno-lto\n", []), ("", ["--set", 'build.no_lto=["second.c"]']),
                                             ("second.o: second.c\n\t/usr/bin/gcc -c $<\n", [])])
def test_constructors_keep_their_order_beside_a_file_without_lto(project, clang, rule, arguments):
    constructor = "extern volatile int trail;\n__attribute__((constructor)) static void start(void) { trail = trail * 10 + %d; }"
    lay_out(project, "app: main.o crunch.o first.o second.o third.o\n" + LINK + rule,
            {"first.c": constructor % 1, "second.c": constructor % 2, "third.c": constructor % 3},
            declarations="volatile int trail;", expression="trail")
    result = optimize(project, clang, *arguments)
    assert_optimized(result, 123)
    assert result.path("third.o").read_bytes().startswith(b"BC")


@pytest.mark.parametrize("archives, printed, keeps_linker", [("stub core real", 2, True), ("core stub real", 1, False), ("stub core stub", 1, False)])
def test_a_symbol_comes_from_the_same_archive(project, clang, archives, printed, keeps_linker):
    flags = " ".join(f"-l{name}" for name in archives.split())
    lay_out(project, f"app: main.o crunch.o libstub.a libcore.a libreal.a\n\t$(CC) -o $@ main.o crunch.o -L. {flags}\nlib%.a: %.o\n\tar rc $@ $^\n",
            {"stub.c": "int backend(void) { return 1; }", "real.c": "int backend(void) { return 2; }",
             "core.c": "int backend(void);\nint core(void) { return backend(); }"}, declarations="int core(void);", expression="core()")
    result = optimize(project, clang)
    assert output_of(result.path()) == f"{printed}\n"
    assert ("lld would go back to libstub.a" in result.notes) == keeps_linker


def test_a_library_that_only_lld_keeps_is_a_difference(project, clang):
    lay_out(project, f"app: main.o crunch.o liba.so libb.so\n\t$(CC) -o $@ -L. -Wl,--as-needed -la main.o crunch.o -lb {HERE}\n{LIBRARY}",
            {"a.c": "int who(void) { return 1; }", "b.c": "int who(void) { return 2; }"}, declarations="int who(void);", expression="who()")
    assert "list app in own_linker" in optimize(project, clang, status=3).complaint
    assert output_of(optimize(project, clang, "--set", 'build.own_linker=["app"]').path()) == "2\n"


def test_the_run_path_may_come_from_the_environment(project, clang):
    lay_out(project, f"app: main.o crunch.o libb.so\n\tLD_RUN_PATH='$$ORIGIN' $(CC) -o $@ main.o crunch.o -L. -lb\n{LIBRARY}",
            {"b.c": "int who(void) { return 2; }"}, declarations="int who(void);", expression="who()")
    assert_optimized(optimize(project, clang), 2)


def test_a_linker_script_finds_the_object_that_it_names(project, clang):
    lay_out(project, "LDLIBS = -Wl,-T,extra.ld\napp: main.o crunch.o table.o\n" + LINK, {
        "table.c": "int table[4] __attribute__((used)) = {1, 2, 3, 4};",
        "extra.ld": "SECTIONS { .data.table : ALIGN(16) { first = .; KEEP(table.o(.data*)) last = .; } } INSERT AFTER .data;",
    }, declarations="extern int first[], last[];", expression="last - first")
    assert_optimized(optimize(project, clang), 4)
