"""The .deb. That nothing in it leads back to this checkout is tested in test_installation.py."""

import os
import shutil
import subprocess

import harness
from harness import ROOT, Project, output_of


def test_the_package_installs_and_runs(tmp_path, monkeypatch):
    root = tmp_path / "root"
    package = output_of(ROOT / "scripts" / "package", tmp_path).splitlines()[-1]
    project = Project(tmp_path / "calc")
    shutil.copytree(ROOT / "examples" / "calc", project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".pgoloop"))

    assert "Inst pgoloop" in output_of("apt-get", "install", "--simulate", package)
    (root / "var/lib/dpkg/updates").mkdir(parents=True)
    subprocess.run(["dpkg", f"--root={root}", f"--log={tmp_path}/log", "--force-depends,not-root", "-i", package], check=True, capture_output=True,
                   env={**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"})
    monkeypatch.setattr(harness, "PGOLOOP", root / "usr/bin/pgoloop")
    checks = {check["name"]: check["detail"] for check in project.pgoloop("doctor")["checks"]}
    assert checks["shim"].startswith(str(root))
    assert output_of(project.run().path("calc"), project.root / "scripts" / "primes.calc") == "3245\n"
    assert output_of(harness.PGOLOOP, "--version").split()[1] == output_of("dpkg-deb", "-f", package, "Version").strip()

    page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=output_of("zcat", root / "usr/share/man/man1/pgoloop.1.gz"), capture_output=True, text=True)
    assert page.stderr == ""
    assert "pgoloop profile export release -o app.profdata" in page.stdout
    completion = root / "usr/share/bash-completion/completions/pgoloop"
    assert output_of("bash", "-c", f'. {completion}; COMP_WORDS=(pgoloop -C x profile export --fo); COMP_CWORD=5; _pgoloop; echo "${{COMPREPLY[@]}}"') == "--for\n"
    script = f"compadd() {{ print -- $@ }}; _files() {{}}; words=(pgoloop daemon s); CURRENT=3; f() {{ . {root}/usr/share/zsh/site-functions/_pgoloop }}; f; true"
    assert "start stop status" in output_of("zsh", "-fc", script)
