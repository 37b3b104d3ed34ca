import re
import shutil
import subprocess

import harness
from harness import PGOLOOP, ROOT, Project, output_of


def test_an_installed_copy_runs_the_example_from_any_prefix(tmp_path, monkeypatch):
    subprocess.run(["meson", "install", "--no-rebuild", "--quiet", "-C", PGOLOOP.parent, "--destdir", tmp_path / "staged"], check=True)
    prefix = next((tmp_path / "staged").rglob("bin/pgoloop")).parents[1].rename(tmp_path / "moved prefix")
    for file in (path for path in prefix.rglob("*") if path.is_file()):
        assert str(ROOT).encode() + b"/" not in file.read_bytes(), file
    monkeypatch.setattr(harness, "PGOLOOP", prefix / "bin" / "pgoloop")

    project = Project(tmp_path / "calc")
    shutil.copytree(ROOT / "examples" / "calc", project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".pgoloop"))
    checks = {check["name"]: check["detail"] for check in project.pgoloop("doctor")["checks"]}
    assert checks["shim"].startswith(str(prefix))
    assert output_of(project.run().path("calc"), project.root / "scripts" / "primes.calc") == "3245\n"


def test_modules_include_only_what_meson_says_they_use():
    def uses(module):
        declared = re.search(rf"^{module}_uses = \[(.*?)\]", (ROOT / "src" / module / "meson.build").read_text(), re.M | re.S)
        direct = {name for name in re.findall(r"\w+", declared[1]) if (ROOT / "src" / name).is_dir()}
        return {module}.union(*map(uses, direct))

    for module in (path.name for path in (ROOT / "src").iterdir()):
        for file in [*(ROOT / "src" / module).rglob("*.?pp"), *(ROOT / "include" / "pgoloop" / module).rglob("*.hpp")]:
            assert set(re.findall(r'#include "pgoloop/(\w+)/', file.read_text())) <= uses(module), file
