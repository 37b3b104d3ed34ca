"""Takes unedited Debian sources through the loop, and holds each to its reference and to its own tests."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from programs import DATA, SOURCES, WORK, download
from tool import PGOLOOP, Document, Table

Settings = dict[str, str | list[str]]
MAKE = 'make -C "$B" -j "$PGOLOOP_JOBS"'
CTEST = 'ctest --test-dir "$B" -j "$PGOLOOP_JOBS" --timeout 300'
# How Automake, CTest, TAP and jemalloc name a test that failed.
FAILED_TEST = re.compile(r"^(?:(?:FAIL|ERROR): (\S+)|\s+\d+ - (\S+) \(|not ok \d+ - (\S+)|(\S+ \(\S+\)): fail$)", re.M)


@dataclass(frozen=True)
class Package:
    name: str
    source: str  # Debian's name
    train: str  # it runs among the inputs, with the build in $B
    tests: str  # empty if the source has none
    build: Settings = field(default_factory=dict)
    also_sampled: bool = False


def autotools(*args: str) -> Settings:
    # Debian's patches change the files from which configure is made, so its own rules make that again too.
    return {"system": "autotools", "prepare": "autoreconf --force --install", "args": list(args)}


PACKAGES = [
    Package("zlib", "zlib", '"$B/minigzipsh" <train.txt | "$B/minigzip" -d >/dev/null', f"{MAKE} test", {"system": "autotools"}, True),
    Package("luajit", "luajit", '"$B/src/luajit" -joff luajit.lua && "$B/src/luajit" luajit.lua', ""),
    Package("nginx", "nginx", 'sh nginx.sh "$B/objs/nginx"', "", {}, True),
    Package("curl", "curl", '"$B/src/curl" -s "file://$PWD/train.lua?[1-3000]" >/dev/null',
            f"{MAKE} test TFLAGS='-a -n -am 1 to 100'", autotools("--without-ssl", "--disable-ldap")),
    Package("libpng", "libpng1.6", 'cd "$B" && for image in *.png contrib/pngsuite/*.png; do ./pngcp "$image" >/dev/null; done',
            f"{MAKE} check", autotools(), True),
    Package("expat", "expat", 'for i in 1 2 3 4 5; do "$B/expat/xmlwf/xmlwf" train.xml; done', f"{MAKE} -C expat check",
            {**autotools("--without-docbook"), "source": "expat", "prepare": "cd expat && ./buildconf.sh"}),
    Package("pcre2", "pcre2", """"$B/pcre2grep" -c '(\\w+)\\s*=\\s*\\1\\b|[A-Z]{4,}\\(' train.txt""", f"{MAKE} check", autotools(), True),
    Package("lz4", "lz4", '"$B/lz4" -9 <train.txt | "$B/lz4" -d >/dev/null', f"{MAKE} check"),
    Package("libuv", "libuv1", '"$B/uv_run_benchmarks_a" million_timers', f"UV_RUN_AS_ROOT=1 {CTEST} -V -R uv_test_a", {"args": ["-DBUILD_TESTING=ON"]}, True),
    Package("libevent", "libevent", '"$B/bin/bench" -n 200 -a 20 -w 2000 >/dev/null', f"{CTEST} -R 'EPOLL$'",
            {"args": ["-DEVENT__DISABLE_OPENSSL=ON"]}),
    Package("grep", "grep", """"$B/src/grep" -ciE '(int|char) +[a-z]+[0-9]|sqlite3.*free' train.txt train.ninja""", f"{MAKE} -C tests check",
            autotools(), True),
    Package("sed", "sed", """"$B/sed/sed" -E 's/([a-z]+)_([a-z]+)/\\2_\\1/g' train.txt >/dev/null""", f"{MAKE} check SUBDIRS=."),
    Package("nasm", "nasm", '"$B/nasm" -f elf64 -o /dev/null train.asm', f"{MAKE} travis", {}, True),
    Package("libwebp", "libwebp", '"$B/cwebp" -quiet -m 6 "$B/../source/examples/test_ref.ppm" -o - | "$B/dwebp" -quiet -o /dev/null -- -', ""),
    Package("fmt", "fmtlib", '"$B/bin/format-test" >/dev/null', CTEST, {}, True),
    Package("json-c", "json-c", '"$B/apps/json_parse" -n train.json', CTEST, {"args": ["-DDISABLE_WERROR=ON"]}),
    Package("jemalloc", "jemalloc", 'LD_PRELOAD="$B/lib/libjemalloc.so" /usr/bin/python3 -c "for i in range(2000000): bytes(600 + i % 9000)"',
            f"{MAKE} check_integration", {}, True),
]


def shell_line(command: str) -> str:
    """Some tests look names up or connect to public addresses, so all get a network with nothing but loopback."""
    script = f'ip link set lo up && B=$PGOLOOP_BUILD && {command}'
    return f"unshare --map-root-user --net sh -c {shlex.quote(script)}"


def make_inputs() -> None:
    lines = (DATA / "train.txt").read_text(errors="replace").splitlines()
    words = [re.findall(r"[A-Za-z_]\w*", line) for line in lines]
    (DATA / "train.json").write_text(json.dumps([{"line": number, "words": each} for number, each in enumerate(words)]))
    (DATA / "train.xml").write_text("<text>" + "".join(f'<line n="{number}">{" ".join(each)}</line>\n' for number, each in enumerate(words)) + "</text>")
    (DATA / "train.asm").write_text("%assign i 0\n%rep 30000\nmov rax, [rbx + 8 * rcx + i]\nadd eax, i\njnz $ + 2\n%assign i i + 1\n%endrep\n")
    for script in ("luajit.lua", "nginx.sh"):
        shutil.copy(Path(__file__).parent / "workloads" / script, DATA)


def lay_out(package: Package) -> Path | None:
    """Nothing if its source cannot be downloaded."""
    folder = SOURCES / "packages" / package.source
    folder.mkdir(parents=True, exist_ok=True)
    if not any(path.is_dir() for path in folder.iterdir()) and not download(folder, [package.source]):
        return None
    project = WORK / "packages" / package.name
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(next(path for path in folder.iterdir() if path.is_dir()), project, symlinks=True)
    tables: dict[str, Settings] = {"[build]": package.build, "[[train]]": {"command": f"cd '{DATA}' && B=$PGOLOOP_BUILD && {package.train}"},
              "[verify]": {"command": shell_line(package.tests)} if package.tests else {}}
    (project / "pgoloop.toml").write_text("".join(
        title + "\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items()) for title, table in tables.items()))
    return project


def run(project: Path, recipe: str) -> Document:
    with open(project.parent / f"{project.name}-{recipe}.log", "w") as log:
        done = subprocess.run([PGOLOOP, "-C", project, "--json", "run", "--recipe", recipe], stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=log, check=False)
    result: Document = json.loads(done.stdout)
    return result


def failed_tests(result: Document, stage: str) -> set[str]:
    log = Path(next(each["log"] for each in result["stages"] if each["name"] == stage)).read_text(errors="replace")
    return {"".join(groups) for groups in FAILED_TEST.findall(re.sub(r"(?m)^\d+: ", "", log))}


def verdict_on_tests(result: Document) -> tuple[bool, str]:
    tests = result["verify"]["tests"]
    if tests in (None, "passed"):
        return True, tests or "none"
    if tests != "failed-on-both":
        return False, tests
    on_reference = failed_tests(result, "test:reference")
    only_optimized = failed_tests(result, "test") - on_reference
    if only_optimized or not on_reference:
        return False, f"failed: {', '.join(sorted(only_optimized)) or 'see the log'}"
    return True, f"passed, but for {len(on_reference)} that fail on the reference"


def hold_to_reference(packages: list[Package]) -> None:
    make_inputs()
    table = Table("Debian's packages", ["package", "recipe", "outputs", "files", "differences", "tests", "files with fewer flags"])
    for package in packages:
        project = lay_out(package)
        if not project:
            table.row(package.name, "cannot be downloaded", *[""] * 5)
            continue
        for recipe in ["instr", "csspgo"] if package.also_sampled else ["instr"]:
            result = run(project, recipe)
            verify = result.get("verify")
            if not verify or verify["status"] == "skipped":
                table.row(package.name, recipe, "", "", "not verified", "", "")
                table.require(False, f"{package.name}: {recipe} gets as far as verify")
                continue
            tests_pass, tests = verdict_on_tests(result)
            lesser = [note.split(" (")[0] for note in result["notes"] if note.startswith(("built with", "linked by"))]
            table.row(package.name, recipe, verify["outputs"], verify["files"], len(verify["differences"]), tests, "; ".join(lesser))
            table.require(not verify["differences"], f"{package.name}: {recipe} verifies")
            table.require(not any(note.startswith("the training") for note in result["notes"]), f"{package.name}: no doubt about the training")
            table.require(tests_pass, f"{package.name}: {recipe} passes the tests that pass on the reference")
