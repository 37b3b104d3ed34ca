"""Probes, side programs, partial links and code that pgoloop's flags break."""

import pytest
from harness import CMAKE_START, output_of
from untidy import APP_RULE, CRUNCH, LINK, assert_optimized, is_hot, lay_out, main_c, optimize

ONE_THIN_ROUND = ["--set", "sampling.rounds=1", "--set", "sampling.min_density=0"]


def test_a_probe_that_make_runs_sees_machine_code(project, clang):
    lay_out(project, APP_RULE + "main.o: found.h\nfound.h:\n\tsh probe.sh >$@\n", {"probe.sh": """
        echo 'int marker[] = {0x44434241};' >t$$.c
        $CC -c t$$.c
        grep -q ABCD t$$.o && echo '#define FOUND 1' || echo '#define FOUND 0'
        rm t$$.*
        """}, declarations='#include "found.h"', expression="FOUND")
    assert_optimized(optimize(project, clang), 1)


def test_a_probe_for_a_flag_gets_the_plain_answer(project, clang):
    probe = "$(shell echo 'int x;' | $(CC) -Werror -Wl,-z,now -c -x c - -o probe.o 2>/dev/null && echo 1 || echo 0)"
    lay_out(project, f"TAKEN := {probe}\nCFLAGS += -DTAKEN=$(TAKEN)\n" + APP_RULE, expression="TAKEN")
    assert_optimized(optimize(project, clang), 0)


def test_a_configure_check_asks_the_projects_own_linker(project, clang):
    project.write({"crunch.c": CRUNCH, "main.c": main_c(), "all.map": "V1 { global: crunch; absent; local: *; };", "configure": """
        #!/bin/sh
        echo 'int other;' >check.c
        $CC -shared -fPIC check.c -Wl,--version-script=all.map -o check.so && echo MAP = -Wl,--version-script=all.map >config.mk
        rm -f check.*
        """, "Makefile": """
        -include config.mk
        app: main.c libcrunch.so
        \t$(CC) -O2 -o $@ main.c -L. -lcrunch '-Wl,-rpath,$$ORIGIN'
        libcrunch.so: crunch.c
        \t$(CC) -O2 -fPIC -shared -o $@ $< $(MAP)
        """})
    library = optimize(project, clang).path("libcrunch.so")
    assert "crunch@@V1" in output_of("llvm-nm-22", "-D", library)
    assert is_hot(library)


@pytest.mark.parametrize("linker", ["$(CC) -r -nostdlib", "$(LD) -r"])
def test_partial_links(project, clang, linker):
    lay_out(project, f"app: main.o one.o two.o\n{LINK}one.o: crunch.o\n\t{linker} -o $@ $^\ntwo.o: seven.o\n\t{linker} -o $@ $^\n",
            {"seven.c": "int seven(void) { return 7; }"}, declarations="int seven(void);", expression="seven()")
    assert_optimized(optimize(project, clang), 7)


def test_ld_makes_an_object_of_a_data_file(project, clang):
    lay_out(project, f"app: main.o crunch.o data.o\n{LINK}data.o: data.txt\n\t$(LD) -r -b binary -z noexecstack -o $@ $<\n",
            {"data.txt": "*"}, declarations="extern char _binary_data_txt_start[];", expression="_binary_data_txt_start[0]")
    assert_optimized(optimize(project, clang), ord("*"))


def test_side_programs_without_libc_or_for_another_processor(project, clang):
    lay_out(project, f"all: app bare arm.o\n{APP_RULE}bare: bare.c\n\t$(CC) -O2 -nostdlib -static -o $@ $<\n"
            "arm.o: crunch.c\n\t$(CC) --target=aarch64-linux-gnu -O2 -c -o $@ $<\n",
            {"bare.c": 'void _start(void) { __asm__("syscall" : : "a"(60), "D"(0)); }'})
    result = optimize(project, clang)
    assert_optimized(result, 0)
    assert output_of(result.path("bare")) == ""
    assert "aarch64" in output_of("llvm-objdump-22", "-f", result.path("arm.o"))


def test_another_languages_compiler_links_the_objects(project, clang):
    lay_out(project, "app: start.f90 crunch.o\n\tgfortran -o $@ $^\n", {"start.f90": """
        program start
          use iso_c_binding
          interface
            integer(c_int) function crunch(rounds) bind(c)
              import
              integer(c_int), value :: rounds
            end function
          end interface
          if (crunch(200000) /= 0) print '(I0)', 4
        end program
        """})
    result = optimize(project, clang)
    assert output_of(result.path()) == "4\n"
    assert project.counts(result)["crunch"] > 100_000
    assert "built without LTO: crunch.c" in result.notes


ASSEMBLY_CALL = """
    __attribute__((noinline)) int reached_from_assembly(void) { return 5; }
    int five(void) { int result; __asm__("call reached_from_assembly" : "=a"(result) : : "rcx", "rdx", "memory"); return result; }
    """


@pytest.mark.parametrize("rule, arguments, reason", [
    ("five.o: CFLAGS += -fno-lto\n", [], "the project gives -fno-lto"),
    ("", ["--set", 'build.no_lto=["five.c"]'], "[build] no_lto"),
    ("", [], "linking app fails otherwise"),
])
def test_a_file_that_lto_breaks_is_built_without_it(project, clang, rule, arguments, reason):
    lay_out(project, "app: main.o crunch.o five.o\n" + LINK + rule, {"five.c": ASSEMBLY_CALL},
            declarations="int five(void);", expression="five()")
    result = optimize(project, clang, *arguments)
    assert_optimized(result, 5)
    assert "built without LTO: " in result.notes
    assert f" ({reason}" in result.notes


def test_a_file_can_be_left_out_of_the_profile(project, clang):
    lay_out(project, APP_RULE)
    result = optimize(project, clang, "--set", 'build.no_profile=["main.c", "mian.c"]')
    assert set(project.counts(result)) == {"crunch"}
    assert "built without the profile: main.c" in result.notes
    assert "'mian.c' in [build] no_profile matches nothing" in result.notes


def test_an_alias_of_a_static_function_survives_sampling(project, clang):
    lay_out(project, "app: main.o crunch.o alias.o\n" + LINK,
            {"alias.c": 'static int real(int x) { return x + 1; }\nint next(int) __attribute__((alias("real")));'},
            declarations="int next(int);", expression="next(2)", rounds=50_000_000)
    result = optimize(project, clang, "--recipe", "csspgo", *ONE_THIN_ROUND)
    assert output_of(result.path()) == "3\n"
    assert "built without -funique-internal-linkage-names: alias.c" in result.notes


@pytest.mark.parametrize("recipe", ["autofdo", "csspgo"])
def test_split_dwarf_can_be_sampled(project, clang, recipe):
    lay_out(project, "CFLAGS += -g -gsplit-dwarf\nLDLIBS = -gsplit-dwarf\n" + APP_RULE, rounds=50_000_000)
    assert_optimized(optimize(project, clang, "--recipe", recipe, *ONE_THIN_ROUND), 0)


def test_an_object_that_a_tool_rewrites_is_machine_code(project, clang):
    lay_out(project, f"app: main.o crunch.o renamed.o\n{LINK}renamed.o: six.o\n\tobjcopy --redefine-sym six=half $< $@\n",
            {"six.c": "int six(void) { return 6; }"}, declarations="int half(void);", expression="half()")
    result = optimize(project, clang)
    assert_optimized(result, 6)
    assert "built without LTO: six.c (another tool rewrites the object)" in result.notes


def test_a_failure_that_names_no_file_is_traced_to_its_flag(project, clang):
    lay_out(project, "MAKEFLAGS += -s\n" + APP_RULE + "\tfor file in *.o; do head -c4 $$file | grep -q ELF || exit 1; done\n")
    complaint = optimize(project, clang, status=1).complaint
    assert "it builds with the project's own flags, and fails with -flto=thin" in complaint
    assert 'lto = "none"' in complaint
    assert output_of(optimize(project, clang, "--set", 'lto="none"').path()) == "0\n"


def test_a_hot_coroutine_gets_a_second_round(project, clang):
    project.write({"Makefile": "app: main.cpp\n\t$(CXX) -std=c++20 -O2 -o $@ $<\n", "main.cpp": """
        #include <coroutine>
        struct Task {
          struct promise_type {
            Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
            std::suspend_always initial_suspend() { return {}; }
            std::suspend_always final_suspend() noexcept { return {}; }
            void return_void() {}
            void unhandled_exception() {}
          };
          std::coroutine_handle<> handle;
        };
        volatile unsigned state;
        __attribute__((noinline)) Task crunch(unsigned rounds) {
          while (rounds--) {
            state = state * 31 + 5;
            if (state % 16 == 0) co_await std::suspend_always();
          }
        }
        int main() {
          for (Task task = crunch(2000000); !task.handle.done();) task.handle.resume();
        }
        """})
    result = optimize(project, clang)
    assert "cs-instrument" in result.ran
    assert is_hot(result.path(), "crunchj.resume")


def test_a_module_that_is_compiled_in_two_steps_gets_the_profile(project, clang):
    project.write({"work.cppm": "export module work;\nexport " + CRUNCH.strip(),
                   "main.cpp": "import work;\nint main(int argc, char**) { return crunch(200000 * argc) == 1; }", "Makefile": """
        CXXFLAGS = -std=c++20 -O2
        app: main.cpp work.o
        \t$(CXX) $(CXXFLAGS) -fmodule-file=work=work.pcm -o $@ $^
        work.o: work.cppm
        \t$(CXX) $(CXXFLAGS) --precompile -o work.pcm $<
        \t$(CXX) $(CXXFLAGS) -c -o $@ work.pcm
        """})
    assert is_hot(optimize(project, clang).path())


def test_only_what_feeds_the_chosen_outputs_gets_the_flags(project, clang):
    project.write({"crunch.c": CRUNCH, "main.c": main_c(), "other.c": "unsigned crunch(unsigned);\nint main(void) { return crunch(0) != 1; }",
                   "CMakeLists.txt": CMAKE_START + "add_library(crunch STATIC crunch.c)\nlink_libraries(crunch)\n"
                                                   "add_executable(app main.c)\nadd_executable(other other.c)\n"})
    result = optimize(project, clang, "--set", 'build.outputs=["app"]')
    with_lto = [argv[argv.index("-c") + 1] for argv in project.commands(result, "compile") if "-flto=thin" in argv]
    assert sorted(with_lto) == ["../source/crunch.c", "../source/main.c"]
    assert output_of(result.path("other")) == ""


def test_code_that_goes_through_assembly_is_named(project):
    lay_out(project, APP_RULE + "crunch.o: crunch.c\n\t$(CC) -O2 -S $< && $(CC) -c crunch.s\n")
    assert "crunch.s (the project compiles it to assembly first)" in project.train().notes


def test_counts_in_a_file_with_a_random_name_are_not_lost_in_silence(project):
    hidden = CRUNCH.replace("unsigned crunch", "static unsigned inner") + "unsigned crunch(unsigned n) { return inner(n); }"
    lay_out(project, APP_RULE + "crunch.o: hidden.in\n\tname=$$(mktemp XXXXXX.c); cp $< $$name; $(CC) -O2 -c $$name -o $@; rm $$name\n",
            {"hidden.in": hidden})
    assert "of the counts are lost" in project.train().notes
