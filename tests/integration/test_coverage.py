"""What the training reached and missed, alone and against other work."""

import pytest
from harness import APP, PGOLOOP, output_of

LOOP = "{ for (int i = 0; i < 40; ++i) x = x % 7 == 3 ? x / 3 + i : x * 31 + 5; return x; }"
FILES = {
    "Makefile": "CFLAGS = -O2\napp: main.o codec/plain.o codec/packed.o\n\t$(CC) -o $@ $^\n",
    "codec/plain.c": f"""
        __attribute__((noinline)) unsigned plain(unsigned x, int is_wide) {{
          if (is_wide)
            for (int i = 0; i < 90; ++i) x = x % 5 == 2 ? x / 7 + i : x * 17 + 3;
          {LOOP}
        }}
        """,
    "codec/packed.c": f"static __attribute__((noinline)) unsigned unpack(unsigned x) {LOOP}\nunsigned packed(unsigned x) {{ return unpack(x) + 1; }}\n",
    "main.c": """
        unsigned plain(unsigned, int), packed(unsigned);
        int main(int argc, char** argv) {
          unsigned x = 1;
          for (int i = 0; i < 600000; ++i) x = argv[1][0] == 'p' ? packed(x) : plain(x, argv[1][0] == 'w');
          return x == 0;
        }
        """,
}
ONE_ROUND = ("--set", "sampling.rounds=1")


def first_gap(project, *arguments):
    against = project.pgoloop("coverage", *arguments)["against"]
    gap = against["gaps"][0]
    return gap["function"], gap["file"], gap["line"], gap["entered"], against["untrained"] > 0.4


def test_reach_and_size_by_program_folder_file_and_function(project, clang):
    result = project.write(FILES).train(APP + " narrow", "--clang", clang)
    report = project.pgoloop("coverage")
    assert {each["name"]: each["reached"] for each in report["functions"]} == {"main": True, "plain": True, "packed": False, "unpack": False}
    assert [(each["path"], each["functions_reached"], each["functions"]) for each in report["folders"]] == [("codec", 1, 3), (".", 1, 1)]
    assert report["files"][0]["path"] == "codec/packed.c"
    unpack = report["functions"][0]
    assert (unpack["name"], unpack["file"], unpack["line"]) == ("unpack", "codec/packed.c", 1)
    assert 0 < unpack["bytes"] <= report["programs"][0]["cold_bytes"] <= result["outputs"][0]["sections"]["text_unlikely"]
    assert [each["path"] for each in project.pgoloop("coverage", "--path", "codec/plain.c")["files"]] == ["codec/plain.c"]
    assert "reached 2 of 4 functions (50.0%)" in project.text("coverage")[0]


def test_untrained_code_can_be_kept_at_full_speed(project, clang):
    project.write(FILES).train(APP + " narrow", "--clang", clang, "--set", "untrained='speed'")
    total = project.pgoloop("coverage")["total"]
    assert total["missed_bytes"] > 0
    assert total["cold_bytes"] == 0


def test_against_another_generation_names_a_missed_function_or_a_missed_path(project, clang):
    project.write(FILES)
    for mode in ("narrow", "packed", "wide"):
        project.train(f"{APP} {mode}", "--clang", clang)
    assert first_gap(project, 1, "--against", 2) == ("unpack", "codec/packed.c", 1, False, True)
    assert first_gap(project, 1, "--against", 3) == ("plain", "codec/plain.c", 3, True, True)
    assert project.pgoloop("coverage", 3, "--against", 1)["against"]["untrained"] == 0

    project.configure("[check]\nmax_untrained = 0.05\nagainst = '1'")
    assert project.pgoloop("check", 3)["passed"]
    assert "most of all unpack" in project.pgoloop("check", 1, "--against", 2, status=3).complaint


def test_static_functions_of_one_name_are_told_apart(project):
    other = f"static __attribute__((noinline)) unsigned unpack(unsigned x) {LOOP}\nunsigned plain(unsigned x, int y) {{ return unpack(x) + y; }}\n"
    project.write({**FILES, "codec/plain.c": other})
    project.train(APP + " narrow")
    project.train(APP + " packed")
    assert first_gap(project, 1, "--against", 2) == ("unpack", "codec/packed.c", 1, False, True)


@pytest.mark.parametrize("flags, recipe, mode, expected", [
    ("", "instr", "packed", ("unpack", "codec/packed.c", 1, False, True)),
    ("-g", "instr", "wide", ("plain", "codec/plain.c", 3, True, True)),
    ("", "csspgo", "wide", ("plain", "codec/plain.c", 3, True, True)),
], ids=["symbols", "lines", "probes"])
def test_against_production_samples(project, tmp_path, flags, recipe, mode, expected):
    project.write(FILES).edit("Makefile", "-O2", "-O2 " + flags)
    app = project.train(APP + " narrow", "--recipe", recipe, *ONE_ROUND).path()
    for work in (mode, "narrow"):
        output_of(PGOLOOP, "record", "--rate", 5000, "-o", tmp_path / f"{work}.zst", "--", app, work)
    assert first_gap(project, "--against", tmp_path / f"{mode}.zst") == expected
    assert project.pgoloop("coverage", "--against", tmp_path / "narrow.zst")["against"]["untrained"] < 0.05


def test_what_cannot_be_surveyed_is_refused(project, tmp_path):
    project.with_make().train()
    (tmp_path / "other.proftext").write_text(":ir\nelsewhere\n1\n1\n5\n")
    for arguments, cause in [(["--against", tmp_path / "other.proftext"], "this build does not have"), (["--against", "uploads"], "no samples"),
                             (["--program", "ap"], "did you mean 'app'"), (["--path", "nowhere"], "no function is in")]:
        assert cause in project.pgoloop("coverage", *arguments, status=2).complaint
    project.run("--recipe", "baseline")
    assert "has no profile" in project.pgoloop("coverage", status=2).complaint
