"""The programs: Debian's sources with their build files unedited, and inputs for them."""

import json
import random
import re
import shutil
import subprocess
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path

from tool import ROOT

HERE = Path(__file__).resolve().parent
WORK = ROOT / "build-bench"
SOURCES = WORK / "sources"
DATA = WORK / "data"


@dataclass(frozen=True)
class Program:
    name: str
    binary: str  # in the build directory
    build: dict[str, str | list[str]]  # pgoloop's [build] table
    handwritten_build: str
    training: list[str]  # the arguments of each run
    measured: list[str]  # other inputs than training's
    tuning: list[str]  # and a third kind
    unstable_output: bytes = b"$^"  # such as timings
    training_script: str = ""  # in place of `training`; it is among the workloads
    edit: tuple[str, str, str] | None = None  # of one line: a file, and old and new text
    never_reused: tuple[str, ...] = ()  # docs/cache.md says why
    launcher: tuple[str, ...] = ()  # goes before the binary, for `measured` and `tuning`

    @property
    def project(self) -> Path:
        return WORK / "projects" / self.name

    @property
    def train_command(self) -> str:
        if self.training_script:
            return f"cd '{DATA}' && sh {self.training_script}"
        runs = (f'"$PGOLOOP_BUILD/{self.binary}" {arguments} >/dev/null' for arguments in self.training)
        return f"cd '{DATA}' && " + " && ".join(runs)

    @property
    def tuning_command(self) -> str:
        return f"cd '{DATA}' && {' '.join(self.launcher)} \"$PGOLOOP_BUILD/{self.binary}\" {' '.join(self.tuning)} >/dev/null"

    def measured_run(self, binary: Path) -> list[str | Path]:
        return [*self.launcher, binary, *self.measured]

    def output(self, binary: Path) -> bytes:
        return re.sub(self.unstable_output, b"", subprocess.check_output(self.measured_run(binary), cwd=DATA, stderr=subprocess.STDOUT))


def cmake_program(name: str, binary: str, source: str, args: list[str], training: list[str], measured: list[str],
                  tuning: list[str]) -> Program:
    target = Path(binary).name
    script = (f'rm -rf "$BUILD"; CFLAGS=$FLAGS CXXFLAGS=$FLAGS cmake -S {source} -B "$BUILD" -GNinja '
              f'-DCMAKE_BUILD_TYPE=Release {" ".join(args)}; ninja -C "$BUILD" -j "$(nproc)" {target}')
    return Program(name, binary, {"source": source, "targets": [target], "args": args}, script, training, measured, tuning)


IN_COPY = 'rm -rf "$BUILD"; mkdir "$BUILD"; tar c --exclude=./out . | tar x -C "$BUILD"; cd "$BUILD"; '
SQLITE_ARGS = ["--disable-tcl", "--disable-shared", "--disable-readline"]
PROGRAMS = [
    cmake_program("zstd", "programs/zstd", "build/cmake", ["-DZSTD_BUILD_SHARED=OFF", "-DZSTD_LEGACY_SUPPORT=OFF"],
                  ["--single-thread -c -3 train.txt", "--single-thread -c -7 train.txt", "-dc train.txt.zst"],
                  ["--single-thread", "--no-asyncio", "-c", "-7", "measure.txt"], ["--single-thread", "--no-asyncio", "-c", "-6", "tune.txt"]),
    Program("lua", "src/lua", {"targets": ["linux"]},
            IN_COPY + 'make -j "$(nproc)" linux CC="clang -std=gnu99" AR="llvm-ar rcu" RANLIB=llvm-ranlib '
                      'MYCFLAGS="$FLAGS" MYLDFLAGS="$FLAGS"',
            ["train.lua"], ["measure.lua"], ["tune.lua"]),
    Program("sqlite", "speedtest1", {"targets": ["speedtest1"], "args": [*SQLITE_ARGS, "CFLAGS=-O2"]},
            IN_COPY + f'./configure {" ".join(SQLITE_ARGS)} CFLAGS=-O2; make -j "$(nproc)" speedtest1 CC="clang $FLAGS"',
            ["--memdb --size 12", "--memdb --size 4 --testset cte"],
            ["--memdb", "--size", "5", "--without-rowid", "--verify"], ["--memdb", "--size", "4", "--notnull"], rb"\d+\.\d+s"),
    cmake_program("ninja", "ninja", ".", ["-DBUILD_TESTING=OFF"], ["-n -f train.ninja"], ["-n", "-f", "measure.ninja", "-t", "commands"],
                  ["-n", "-f", "tune.ninja", "-t", "targets", "all"]),
    cmake_program("re2", "search", ".", ["-DRE2_BUILD_TESTING=OFF"], ["train.patterns train.txt"], ["measure.patterns", "measure.txt"],
                  ["tune.patterns", "tune.txt"]),
]

POSTGRESQL_ARGS = ["--without-readline", "--without-zlib"]
LARGE_PROGRAMS = [
    Program("postgresql", "src/backend/postgres", {"args": [*POSTGRESQL_ARGS, "CFLAGS=-O2"]},
            IN_COPY + f'./configure {" ".join(POSTGRESQL_ARGS)} CFLAGS=-O2 AR=llvm-ar RANLIB=llvm-ranlib; make -j "$(nproc)" CC="clang $FLAGS"',
            [], ["measure.sql"], ["tune.sql"], training_script="postgresql.sh", launcher=("sh", "postgresql-query.sh"),
            edit=("src/backend/utils/adt/int8.c", "step size cannot equal zero", "step size cannot be zero")),
    Program("cpython", "python", {"targets": ["python", "pybuilddir.txt"], "args": ["OPT=-O2 -DNDEBUG"]},
            IN_COPY + './configure OPT="-O2 -DNDEBUG" AR=llvm-ar; make -j "$(nproc)" python pybuilddir.txt CC="clang $FLAGS" LINKCC="clang $FLAGS"',
            ["-S -B cpython.py"], ["-S", "-B", "measure.py"], ["-S", "-B", "tune.py"], edit=("Objects/rangeobject.c", "must not be zero", "cannot be zero")),
    replace(cmake_program("cppcheck", "bin/cppcheck", ".", ["-DUSE_MATCHCOMPILER=Off"], ["-q --enable=style ../projects/lua/src/lparser.c 2>&1"],
                          ["-q", "--enable=style", "../projects/ninja/src/lexer.cc"], ["-q", "--enable=style", "../projects/lua/src/ltable.c"]),
            edit=("lib/checkbool.cpp", "Incrementing a variable of type", "Incrementing an object of type"), never_reused=("cmake_pch.hxx.pch",)),
]
IS_CXX = {"ninja", "re2", "cppcheck"}


def download(folder: Path, packages: list[str]) -> bool:
    """With a list of sources of its own, so that the system's stays as it is."""
    apt = ["apt-get", "-qq", "-o", f"Dir::Etc::sourcelist={SOURCES}/debian.list", "-o", "Dir::Etc::sourceparts=/dev/null",
           "-o", f"Dir::State::lists={SOURCES}/lists", "-o", f"Dir::Cache={SOURCES}"]
    if not (SOURCES / "debian.list").exists():
        (SOURCES / "lists" / "partial").mkdir(parents=True)
        sites = subprocess.check_output(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Codename: bookworm"], text=True)
        (SOURCES / "debian.list").write_text(f"deb-src {sites.split()[0]} bookworm main\n")
        subprocess.run([*apt, "update"], check=True, stdout=subprocess.DEVNULL)
    return subprocess.run([*apt, "source", *packages], cwd=folder, check=False, stdout=subprocess.DEVNULL).returncode == 0


def unpacked(prefix: str) -> Path:
    return next(path for path in SOURCES.glob(prefix + "-*") if path.is_dir())


def lay_out_projects() -> None:
    projects = WORK / "projects"
    for name, package in (("zstd", "libzstd"), ("sqlite", "sqlite3"), ("ninja", "ninja-build"), ("re2/re2", "re2"), ("cppcheck", "cppcheck")):
        shutil.copytree(unpacked(package), projects / name, symlinks=True, ignore=shutil.ignore_patterns(".pc", "debian", "www"))
    # Debian's patches make these depend on their packaging, so each is the package's upstream half.
    for name, package, folder in (("lua", "lua5.4", "lua-*"), ("postgresql", "postgresql-15", "postgresql-*"), ("cpython", "python3.11", "Python-*")):
        with tarfile.open(next(path for path in SOURCES.glob(f"{package}_*.orig.tar.*") if path.suffix != ".asc")) as archive:
            archive.extractall(projects)
        next(projects.glob(folder)).rename(projects / name)
    # Debian leaves re2's generated tables out, and re2 ships no program with a fixed amount of work.
    tables = ["re2/perl_groups.cc", "re2/unicode_casefold.cc", "re2/unicode_groups.cc"]
    subprocess.run(["env", "PATH=/usr/bin:/bin", "make", "-s", "REBUILD_TABLES=1", *tables], cwd=projects / "re2" / "re2", check=True)
    shutil.copytree(HERE / "re2", projects / "re2", dirs_exist_ok=True)
    for program in PROGRAMS + LARGE_PROGRAMS:
        build = "".join(f"{key} = {json.dumps(value)}\n" for key, value in program.build.items())
        (program.project / "pgoloop.toml").write_text(f"[build]\n{build}\n[[train]]\ncommand = {json.dumps(program.train_command)}\n")


def manifest(seed: int, libraries: int) -> str:
    chance = random.Random(seed)
    lines = ["rule cc\n  command = cc $flags -c $in -o $out\n  description = CC $out", "rule ar\n  command = ar rcs $out $in"]
    for library in range(libraries):
        folder = f"obj/part{chance.randrange(40)}/../library{library}"
        flags = " ".join(f"-Iinclude/module{chance.randrange(500)}" for _ in range(chance.randrange(5, 30)))
        earlier = " ".join(f"lib{chance.randrange(library)}.a" for _ in range(min(library, 4)))
        objects = [f"{folder}/file{file}.o" for file in range(chance.randrange(10, 90))]
        lines += [f"build {name}.c: phony\nbuild {name}: cc {name}.c || {earlier}\n  flags = {flags}" for name in objects]
        lines.append(f"build lib{library}.a: ar {' '.join(objects)}")
    return "\n".join(lines) + "\n"


def make_inputs() -> None:
    shutil.copytree(HERE / "workloads", DATA)
    texts = {"train": sorted(unpacked("sqlite3").glob("src/*.c")),
             "measure": sorted([*unpacked("libzstd").glob("lib/*/*.[ch]"), *unpacked("re2").glob("re2/*.cc")]),
             "tune": sorted(unpacked("cppcheck").glob("lib/*.cpp"))}
    for seed, (use, files) in enumerate(texts.items()):
        (DATA / f"{use}.txt").write_bytes(b"".join(file.read_bytes() for file in files))
        (DATA / f"{use}.ninja").write_text(manifest(seed, (400, 250, 300)[seed]))
    subprocess.run(["zstd", "-q", DATA / "train.txt"], check=True)


def prepare() -> None:
    done = WORK / "prepared-with-tuning-inputs"
    if done.exists():
        return
    shutil.rmtree(WORK, ignore_errors=True)
    if not download(SOURCES, ["libzstd", "lua5.4", "sqlite3", "ninja-build", "re2", "postgresql-15", "python3.11", "cppcheck"]):
        raise SystemExit("cannot download the programs' sources")
    lay_out_projects()
    make_inputs()
    done.touch()
